import type { Environment } from './home.ts';

export type Mask = (text: string) => string;

export const MASKED = '[masked]';
export const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW(OR)?D|CREDENTIAL|(^|_)(PASS|PAT)($|_)|_PWD$/i;
/** Shorter values, such as "true" or "1", would mask ordinary text. */
export const SHORTEST_SECRET = 6;

/** A name that says no more than "key", as `SORT_KEY` does, may hold any identifier. */
const CLEAR_SECRET_NAME = /TOKEN|SECRET|PASS|PWD|PAT|CREDENTIAL|API|ACCESS|PRIVATE|AUTH|SIGN|CRYPT/i;
const IDENTIFIER = /^[A-Za-z_.:-]{1,24}$/;
const ORDINARY_VALUE = [
  /^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/,
  /^\d{1,9}[a-z]{0,7}$/,
  // A path, or a reference to another variable.
  /^[~.]*\/[a-z0-9_./-]*$/,
  /^(\$\{.*\}|\$[A-Z_]+|<.*>)$/,
];
/** No variable's name starts so. */
const KNOWN_SECRET = '=';

const KNOWN_SHAPES = new RegExp(
  [
    /\bsk-(?:ant-|proj-)[\w-]{16,}/,
    /\bsk-[A-Za-z0-9]{24,}/,
    /\b[sr]k_(?:live|test)_\w{16,}/,
    /\bgh[pousr]_[A-Za-z0-9]{20,}/,
    /\bgithub_pat_\w{20,}/,
    /\bglpat-[\w-]{20,}/,
    /\bnpm_[A-Za-z0-9]{30,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /\bAIza[\w-]{35}/,
    /\bxox[abeprs]-[\w-]{10,}/,
    /\bwhsec_[\w+/=]{20,}/,
    /(?<!\d)\d{8,10}:AA[\w-]{33}/,
    /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);
const BEARER_TOKEN = /(\bBearer )[\w.~+/=-]{20,}/g;
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,100}:)([^\s/@$]{3,200})(?=@)/g;
/** The end of `PASSWORD=`, `"token": "` or `--password `. */
const NAME_BEFORE_VALUE = /\b(\w+(?=\\?["']? ?[=:])|(?<=--)[\w-]+(?= ))[\\"' =:]+$/;
const LINE_OF_KEY = /[A-Za-z0-9/][A-Za-z0-9+/]{39,}/g;

export const maskShapes: Mask = (text) =>
  text.replace(KNOWN_SHAPES, MASKED).replace(BEARER_TOKEN, `$1${MASKED}`).replace(URL_PASSWORD, `$1${MASKED}`);

/** The values that have the shape of a well-known kind of key. A private key is given line by line. */
export function shapedValuesIn(text: string): string[] {
  return (text.match(KNOWN_SHAPES) ?? [])
    .flatMap((value) => (value.startsWith('-----') ? (value.match(LINE_OF_KEY) ?? []) : value))
    .filter((value) => !/EXAMPLE|(.)\1{11}/i.test(value));
}

export function urlPasswordsIn(text: string): string[] {
  return [...text.matchAll(URL_PASSWORD)].map(([, , password = '']) => password);
}

/** A word, a number or a path, such as "postgres". */
export function isOrdinaryValue(value: string): boolean {
  return ORDINARY_VALUE.some((form) => form.test(value));
}

export function isIdentifierUnder(name: string, value: string): boolean {
  return !CLEAR_SECRET_NAME.test(name) && IDENTIFIER.test(value);
}

/** Values as an environment for `maskFor`, which then masks them whatever they look like. */
export function asSecretVariables(values: Iterable<string>): Environment {
  return Object.fromEntries([...values].map((value, index) => [`${KNOWN_SECRET}SECRET_${index}`, value]));
}

/**
 * Masks known shapes, and the values of the variables that are named like secrets. A value that is an ordinary word is
 * masked only where it is given as a secret, as in `PASSWORD=postgres`.
 */
export function maskFor(...envs: Environment[]): Mask {
  const [values, words] = [new Set<string>(), new Set<string>()];
  for (const [name, value = ''] of envs.flatMap((env) => Object.entries(env))) {
    if (!SECRET_NAME.test(name) || value.length < SHORTEST_SECRET) continue;
    const isWord = !name.startsWith(KNOWN_SECRET) && (isOrdinaryValue(value) || isIdentifierUnder(name, value));
    (isWord ? words : values).add(value);
  }
  const longestFirst = [...values].sort((a, b) => b.length - a.length);
  return (text) => {
    const masked = longestFirst.reduce((rest, value) => rest.replaceAll(value, MASKED), text);
    return maskShapes([...words].reduce(maskWhereAssigned, masked));
  };
}

function maskWhereAssigned(text: string, word: string): string {
  return text.replaceAll(word, (_, at: number) => {
    const name = NAME_BEFORE_VALUE.exec(text.slice(Math.max(0, at - 80), at))?.[1] ?? '';
    return SECRET_NAME.test(name) ? MASKED : word;
  });
}

/** Masks every string in plain data, but for the tags that say what the data is. */
export function maskDeep<Value>(value: Value, mask: Mask): Value {
  if (typeof value === 'string') return mask(value) as Value;
  if (Array.isArray(value)) return value.map((item) => maskDeep(item, mask)) as Value;
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    key === 'type' || key === 'cause' ? item : maskDeep(item, mask),
  ]);
  return Object.fromEntries(entries) as Value;
}
