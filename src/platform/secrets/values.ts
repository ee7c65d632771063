import { basename } from 'node:path';
import { unescape as decodeUrl } from 'node:querystring';
import { parse as parseEnvFile } from 'dotenv';
import {
  isIdentifierUnder,
  isOrdinaryValue,
  SECRET_NAME,
  SHORTEST_SECRET,
  shapedValuesIn,
  urlPasswordsIn,
} from '../system/secrets.ts';
import { assignmentsIn } from './assignments.ts';

/** Values that must not be committed, each with the name under which it was found. */
export type Secrets = Map<string, string>;

const HARMLESS_NAME =
  /PUBLI(C|SHABLE)|KEYBOARD|KEYWORD|KEYMAP|TOKENIZ|^GPG_KEY$|(PATH|FILE|DIR|NAME|TYPE|HEADER|PREFIX|ALGORITHM|BACKEND|ENDPOINT|UR[LI]|TTL|TIMEOUT|EXPIRY)$/i;
/** One line of a key of many lines is a secret if it is this long. */
const SHORTEST_LINE = 40;

/** The values that are named or shaped like secrets. An ordinary word, such as "postgres", is none. */
export function secretsAmong(pairs: [name: string, value: string | undefined][]): Secrets {
  const secrets: Secrets = new Map();
  for (const [name, value = ''] of pairs) {
    const candidates = [
      ...namedSecrets(name, value),
      ...assignmentsIn(value).flatMap(([inner, text]) => namedSecrets(inner, text)),
      ...shapedValuesIn(value),
      ...urlPasswordsIn(value).flatMap((password) => [password, decodeUrl(password)]),
    ];
    for (const secret of candidates) {
      const isOrdinary = secret.length < SHORTEST_SECRET || isOrdinaryValue(secret);
      if (!isOrdinary && !secrets.has(secret)) secrets.set(secret, name);
    }
  }
  return secrets;
}

function namedSecrets(name: string, value: string): string[] {
  if (!SECRET_NAME.test(name) || HARMLESS_NAME.test(name)) return [];
  if (isIdentifierUnder(name, value)) return [];
  const lines = value.trim().split(/\r?\n/);
  return lines.map((line) => line.trim()).filter((line) => lines.length === 1 || line.length >= SHORTEST_LINE);
}

export function secretsInFile(path: string, text: string): Secrets {
  const name = basename(path);
  // A file such as `master.key` holds nothing but its secret.
  const isOneWord = /^\S+$/.test(text.trim()) && !/[:=]["\w]/.test(text);
  const whole = secretsAmong([[isOneWord ? name : '', text]]);
  // The time that dotenv takes grows with the square of the blank lines in a row.
  const variables = parseEnvFile(text.replace(/[\r\n]\s*[\r\n]/g, '\n'));
  const named = secretsAmong([...Object.entries(variables), ...assignmentsIn(text)]);
  return new Map([...[...whole.keys()].map((value) => [value, name] as const), ...named]);
}
