import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Home, PRIVATE_FILE } from './home.ts';

export function readIfPresent(path: string): string | null {
  return existsSync(path) ? readFileSync(path, 'utf8') : null;
}

/** Reads a file that `writeJson` made. One that a power cut left empty counts as absent. */
export function readJson<Value>(path: string): Value | undefined {
  const text = readIfPresent(path);
  return text ? (JSON.parse(text) as Value) : undefined;
}

/** A reader sees the old value or the new, never a part. `flush` also makes it outlast a power cut. */
export function writeJson(path: string, value: unknown, { flush = false } = {}): void {
  writeFileSync(`${path}.tmp`, JSON.stringify(value), { ...PRIVATE_FILE, flush });
  renameSync(`${path}.tmp`, path);
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** Frees a path at once, however large it is, and deletes its contents in the background. */
export async function discard(home: Home, path: string): Promise<void> {
  if (!existsSync(path)) return;
  const doomed = join(home.trash, randomUUID());
  await rename(path, doomed);
  // Whatever is left, the next `gc` tries again.
  remove(doomed).catch(() => {});
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
