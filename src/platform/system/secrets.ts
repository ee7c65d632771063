import type { Environment } from './home.ts';

export type Mask = (text: string) => string;

export const MASKED = '[masked]';
export const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW(OR)?D|CREDENTIAL|(^|_)(PASS|PAT)($|_)|_PWD$/i;
/** Shorter values, such as "true" or "1", would mask ordinary text. */
export const SHORTEST_SECRET = 6;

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

/** Values as an environment for `maskFor`. */
export function asSecretVariables(values: Iterable<string>): Environment {
  return Object.fromEntries([...values].map((value, index) => [`SECRET_${index}`, value]));
}

/** Masks known shapes, and the values of the variables that are named like secrets. */
export function maskFor(...envs: Environment[]): Mask {
  const values = envs
    .flatMap((env) => Object.entries(env))
    .flatMap(([name, value]) => (SECRET_NAME.test(name) && value && value.length >= SHORTEST_SECRET ? value : []))
    .sort((a, b) => b.length - a.length);
  return (text) => maskShapes(values.reduce((masked, value) => masked.replaceAll(value, MASKED), text));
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
