import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { copyFile, cp, mkdir, utimes } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { onDisk, type RawPath, readable, withoutSlash } from '../../../platform/git/paths.ts';
import { digest, statOf } from '../../../platform/system/files.ts';
import { isWithin, realPath } from '../../sandbox/paths.ts';
import type { Worktree } from './worktree.ts';

/** Copies these files from the user's checkout. */
export async function copyFiles(worktree: Worktree, paths: RawPath[]): Promise<void> {
  const { dir, source } = worktree;
  const links: string[] = [];
  for (const path of paths) {
    const [from, to] = [onDisk(source.checkout, path), onDisk(dir, path)];
    const stats = statOf(from);
    await mkdir(onDisk(dir, dirname(path)), { recursive: true });
    // `cp` takes only names that are UTF-8.
    if (stats?.isFile()) await copyFile(from, to).then(() => utimes(to, stats.atime, stats.mtime));
    else
      await cp(from.toString(), to.toString(), { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    if (stats?.isSymbolicLink()) links.push(readable(withoutSlash(path)));
  }
  for (const link of links) repoint(worktree, link);
}

/** A link into the user's checkout leads into the worktree instead, unless it is to an ignored file of settings. */
function repoint({ dir, source }: Worktree, link: string): void {
  const checkout = realPath(source.checkout);
  const given = resolve(checkout, dirname(link), readlinkSync(join(dir, link)));
  const target = isWithin(given, checkout) ? given : realPath(given);
  const own = isWithin(target, checkout) ? join(dir, relative(checkout, target)) : null;
  const isCode = own && (statOf(own) || statOf(target)?.isDirectory() || link.includes('node_modules/'));
  rmSync(join(dir, link));
  symlinkSync(own && isCode ? relative(join(dir, dirname(link)), own) || '.' : given, join(dir, link));
}

/** Changes when the user changes one of the files that were copied. */
export function copyStampOf({ source }: Worktree, copied: RawPath[]): string {
  const stamps = copied.map((path) => [path, statOf(onDisk(source.checkout, path))] as const);
  return digest(JSON.stringify(stamps.map(([path, stats]) => [path, stats?.size, stats?.mtimeMs])));
}
