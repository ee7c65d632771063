import { toRaw } from '../git/paths.ts';

/** Base64 or hex that is broken into lines. In a diff, each line begins with a sign. */
const WRAPPED = /(?<![\w+/])(?:[\w+/]{60,}\r?\n[-+]?[ \t]*)+[\w+/]*/g;
const LINE_BREAK = /\r?\n[-+]?[ \t]*/;
/** A text is searched in groups of this many characters. Any form has at least 7, and so holds one whole group. */
const GROUP = 4;

/** One way to write a secret. */
interface Form {
  secret: string;
  /** The characters that depend on nothing around the secret. */
  core: string;
  /** In base64: how many characters must be decoded before `core`. */
  lead?: number;
}

/** Finds known secrets in base64, in hex, and with the escapes of URLs and JSON. One pass serves all of them. */
export class EncodedSearch {
  /** The forms, by each group that can be their first. */
  private readonly index = new Map<number, { form: Form; offset: number }[]>();

  constructor(secrets: string[]) {
    for (const form of secrets.flatMap((secret) => [
      ...base64Forms(secret),
      ...hexForms(secret),
      ...escapedForms(secret),
    ])) {
      for (let offset = 0; offset < GROUP; offset++) {
        const key = groupAt(form.core, offset);
        this.index.set(key, [...(this.index.get(key) ?? []), { form, offset }]);
      }
    }
  }

  /** Each find is a part of one line of `text`, with its secret. `text` has one character for each byte. */
  findIn(text: string): Map<string, string> {
    if (this.index.size === 0) return new Map();
    const finds = new Map([...this.matchesIn(text).keys()].map(({ core, secret }) => [core, secret]));
    for (const block of text.match(WRAPPED) ?? []) {
      const lines = block.split(LINE_BREAK);
      // The line in which it begins stands for it, less the first character, which may be a diff's sign.
      for (const [{ core, secret }, at] of this.matchesIn(lines.join('')))
        if (!finds.has(core)) finds.set(lineAt(lines, at).slice(1), secret);
    }
    return finds;
  }

  /** Each form that the text holds, with the place where it first begins. */
  private matchesIn(text: string): Map<Form, number> {
    const matches = new Map<Form, number>();
    for (let at = 0; at + GROUP <= text.length; at += GROUP) {
      const candidates = this.index.get(groupAt(text, at));
      if (!candidates) continue;
      for (const { form, offset } of candidates)
        if (!matches.has(form) && isAt(form, text, at - offset)) matches.set(form, at - offset);
    }
    return matches;
  }
}

/** A small number, by which a map is quicker to search than by a string. */
function groupAt(text: string, at: number): number {
  let key = 0;
  for (let index = at; index < at + GROUP; index++) key = (key << 7) | (text.charCodeAt(index) & 0x7f);
  return key;
}

/** In base64 a value that differs only at an end can have the same core, so the match is decoded too. */
function isAt({ secret, core, lead }: Form, text: string, at: number): boolean {
  if (at < (lead ?? 0) || !text.startsWith(core, at)) return false;
  return lead === undefined || Buffer.from(text.slice(at - lead, at + core.length + 1), 'base64').includes(secret);
}

function lineAt(lines: string[], at: number): string {
  let end = 0;
  for (const line of lines) {
    end += line.length;
    if (at < end) return line;
  }
  return '';
}

/** Base64 takes three bytes at a time, so a secret has three forms, by how many bytes stand before it. */
function base64Forms(secret: string): Form[] {
  return [0, 1, 2].flatMap((before) => {
    const bytes = Buffer.concat([Buffer.alloc(before), Buffer.from(secret)]);
    const [lead, end] = [Math.ceil((before * 4) / 3), Math.floor((bytes.length * 4) / 3)];
    const cores = new Set([bytes.toString('base64').slice(lead, end), bytes.toString('base64url').slice(lead, end)]);
    return [...cores].map((core) => ({ secret, core, lead }));
  });
}

function hexForms(secret: string): Form[] {
  const hex = Buffer.from(secret).toString('hex');
  return [...new Set([hex, hex.toUpperCase()])].map((core) => ({ secret, core }));
}

/** Libraries differ in which characters they escape. A secret of only letters and digits has no such form. */
function escapedForms(secret: string): Form[] {
  const raw = toRaw(secret);
  const hexOf = (character: string, width: number): string => character.charCodeAt(0).toString(16).padStart(width, '0');
  const percent = (characters: RegExp): string => raw.replace(characters, (each) => `%${hexOf(each, 2).toUpperCase()}`);
  const inUrls = [/[^\w.~-]/g, /[^\w.~/-]/g, /[^\w.~!*'()-]/g, /[^\w.*-]/g, /[^\w.-]/g]
    .map(percent)
    .flatMap((form) => [form, form.replaceAll('%20', '+'), form.replace(/%../g, (code) => code.toLowerCase())]);

  const json = JSON.stringify(secret).slice(1, -1);
  const unicode = (characters: RegExp): string => json.replace(characters, (each) => `\\u${hexOf(each, 4)}`);
  const inJson = [json, unicode(/[^ -~]/g), unicode(/[&<>]/g)].flatMap((form) => [form, form.replaceAll('/', '\\/')]);
  return [...new Set([...inUrls, ...inJson.map(toRaw)])]
    .filter((core) => core !== raw)
    .map((core) => ({ secret, core }));
}
