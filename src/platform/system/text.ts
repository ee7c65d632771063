import { readFileSync } from 'node:fs';
import { BadInput, messageOf } from '../../core/errors.ts';

/** Decodes what a user wrote, without any byte order mark, and with CRLF as LF. */
export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replaceAll('\r\n', '\n');
  } catch {
    throw new BadInput(`${source} is not UTF-8 text: save it as UTF-8`);
  }
}

export function readTextFile(path: string): string {
  try {
    return decodeText(readFileSync(path), path);
  } catch (error) {
    throw error instanceof BadInput ? error : new BadInput(`cannot read ${path}: ${messageOf(error)}`);
  }
}

export function lastLineOf(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1);
}

/** For text that may or may not be JSON, such as a line of another program's output. */
export function parseJson<Value>(text: string): Value | null {
  try {
    return JSON.parse(text) as Value;
  } catch {
    return null;
  }
}

/** Whether parsed JSON or TOML is an object with keys. */
export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
