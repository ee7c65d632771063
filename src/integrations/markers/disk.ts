import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readIfPresent } from '../../platform/system/files.ts';

/** Writes a file atomically. Does nothing if it already has this text. */
export function publish(path: string, text: string): void {
  if (readIfPresent(path) === text) return;
  const draft = join(dirname(path), '.heeler-draft');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, path);
}

/** It never replaces a file that is there. */
export function moveInto(dir: string, path: string): void {
  let target = join(dir, basename(path));
  for (let copy = 2; existsSync(target); copy++) target = join(dir, `${basename(path)}.${copy}`);
  mkdirSync(dir, { recursive: true });
  renameSync(path, target);
}

/** Null if `read` throws. */
export function orNull<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch {
    return null;
  }
}
