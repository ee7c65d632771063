import { statfsSync } from 'node:fs';

const MB = 1024 * 1024;

export function freeBytes(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}

/** Says how short of space the disk that holds `path` is, or null if it has enough. */
export function diskShortage(path: string, minFreeMb: number): string | null {
  const freeMb = Math.floor(freeBytes(path) / MB);
  return freeMb < minFreeMb ? `the disk of ${path} has ${freeMb} MB free, and min_free_mb is ${minFreeMb}` : null;
}
