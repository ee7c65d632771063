import { createHash } from 'node:crypto';
import {
  appendFileSync,
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  type PathLike,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmdirSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { rm } from 'node:fs/promises';
import { PRIVATE_FILE } from './home.ts';
import { parseJson } from './text.ts';

export function readIfPresent(path: string): string | null {
  return existsSync(path) ? readFileSync(path, 'utf8') : null;
}

export function readPart(path: string, from: number, length: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, from));
  } finally {
    closeSync(descriptor);
  }
}

/** `lstat`, but undefined if the path does not exist, also when one of its parents is a file. */
export function statOf(path: PathLike): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** A file that is not there has size 0. */
export function sizeOf(path: string | undefined): number {
  return (path && statSync(path, { throwIfNoEntry: false })?.size) || 0;
}

/** Reads a file that `writeJson` made. One that a power cut left empty counts as absent. */
export function readJson<Value>(path: string): Value | undefined {
  const text = readIfPresent(path);
  return text ? (JSON.parse(text) as Value) : undefined;
}

/** Writes atomically. With `flush`, the file also survives a power cut. */
export function writeJson(path: string, value: unknown, { flush = false } = {}): void {
  writeFileSync(`${path}.tmp`, JSON.stringify(value), { ...PRIVATE_FILE, flush });
  renameSync(`${path}.tmp`, path);
}

/** Reads the file. If it is missing, creates it durably with the value from `make`. */
export function readOrMakeJson<Value>(path: string, make: () => Value): Value {
  const known = readJson<Value>(path);
  if (known) return known;
  const made = make();
  writeJson(path, made, { flush: true });
  return made;
}

/** The newline comes first, so that a line cut short by a crash or a full disk spoils no other. */
export function appendJsonLines(path: string, values: unknown[]): void {
  appendFileSync(path, values.map((value) => `\n${JSON.stringify(value)}`).join(''), PRIVATE_FILE);
}

export function readJsonLines<Value>(path: string): Value[] {
  return (readIfPresent(path)?.split('\n') ?? []).flatMap((line) => {
    const value = line ? parseJson<Value>(line) : null;
    return value === null ? [] : [value];
  });
}

/** Without the files that a file manager leaves, such as `.DS_Store`. */
export function foldersIn(dir: string): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

export function removeIfEmpty(dir: string): void {
  if (lstatSync(dir, { throwIfNoEntry: false })?.isDirectory() && readdirSync(dir).length === 0) rmdirSync(dir);
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
