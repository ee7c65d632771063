import { basename } from 'node:path';
import { parse as parseEnvFile } from 'dotenv';
import { SECRET_NAME, SHORTEST_SECRET, shapedValuesIn, urlPasswordsIn } from '../system/secrets.ts';

/** Values that must not be committed, each with the name under which it was found. */
export type Secrets = Map<string, string>;

const HARMLESS_NAME =
  /PUBLI(C|SHABLE)|KEYBOARD|KEYWORD|KEYMAP|TOKENIZ|^GPG_KEY$|(PATH|FILE|DIR|NAME|TYPE|HEADER|PREFIX|ALGORITHM|BACKEND|ENDPOINT|UR[LI])$/i;
const ORDINARY_VALUE = [
  /^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/,
  /^\d{1,9}[a-z]{0,3}$/,
  // A path, or a reference to another variable.
  /^[~.]*\/[a-z0-9_./-]*$/,
  /^(\$\{.*\}|\$[A-Z_]+|<.*>)$/,
];
/** `name = value` as JSON, YAML, TOML, INI and XML write it. */
const ASSIGNMENT = /(?<![\w.-])([\w.-]{1,100})["']?[ \t]*[:=>][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s<,;]+))/g;
/** One line of a key of many lines is a secret if it is this long. */
const SHORTEST_LINE = 40;

/** The values that are named or shaped like secrets. An ordinary word, such as "postgres", is none. */
export function secretsAmong(pairs: [name: string, value: string | undefined][]): Secrets {
  const secrets: Secrets = new Map();
  for (const [name, value = ''] of pairs) {
    const isNamed = SECRET_NAME.test(name) && !HARMLESS_NAME.test(name);
    const lines = value.trim().split(/\r?\n/);
    const named = lines.map((line) => line.trim()).filter((line) => lines.length === 1 || line.length >= SHORTEST_LINE);
    for (const secret of [...(isNamed ? named : []), ...shapedValuesIn(value), ...urlPasswordsIn(value)]) {
      const isOrdinary = secret.length < SHORTEST_SECRET || ORDINARY_VALUE.some((form) => form.test(secret));
      if (!isOrdinary && !secrets.has(secret)) secrets.set(secret, name);
    }
  }
  return secrets;
}

export function secretsInFile(path: string, text: string): Secrets {
  const assignments = [...text.matchAll(ASSIGNMENT)].map(([, name = '', ...values]): [string, string | undefined] => [
    name,
    values.find(Boolean),
  ]);
  // A file such as `master.key` holds nothing but its secret. Any other is only searched for shapes.
  const isOneWord = /^\S+$/.test(text.trim()) && !/[:=]\w/.test(text);
  const whole = secretsAmong([[isOneWord ? basename(path) : '', text]]);
  const named = secretsAmong([...Object.entries(parseEnvFile(text)), ...assignments]);
  return new Map([...[...whole.keys()].map((value) => [value, basename(path)] as const), ...named]);
}
