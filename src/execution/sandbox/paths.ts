import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export function isWithin(path: string, dir: string): boolean {
  return path === dir || path.startsWith(dir === '/' ? dir : `${dir}/`);
}

/** Resolves the symbolic links in the part of the path that exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

export function nearestExisting(path: string, firstMissing?: string): { existing: string; firstMissing?: string } {
  return existsSync(path) ? { existing: path, firstMissing } : nearestExisting(dirname(path), path);
}

/** Whether heeler itself, outside any sandbox, may write or create it. */
export function mayWrite(path: string): boolean {
  try {
    accessSync(nearestExisting(path).existing, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
