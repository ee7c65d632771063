import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const canMount = process.getuid?.() === 0 && spawnSync('unshare', ['--mount', 'true']).status === 0;

function unmountAtEnd(dir: string): void {
  onTestFinished(() => void execFileSync('umount', ['--lazy', dir]));
}

export function mountSmall(dir: string, size: string): void {
  mkdirSync(dir, { recursive: true });
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${size},mode=700`, 'tmpfs', dir]);
  unmountAtEnd(dir);
}

/** Fills a small disk but for `spare` bytes, and returns the file that does it. */
export function fill(dir: string, spare: number): string {
  const { bavail, bsize } = statfsSync(dir);
  writeFileSync(join(dir, 'filler'), Buffer.alloc(Math.max(0, bavail * bsize - spare)));
  return join(dir, 'filler');
}

/** A disk that keeps the case of names and ignores it, as those of macOS and Windows do. */
export function mountCaseless(dir: string): void {
  const image = `${dir}.img`;
  execFileSync('truncate', ['--size=64M', image]);
  execFileSync('mkfs.exfat', [image], { stdio: 'ignore' });
  const device = execFileSync('losetup', ['--find', '--show', image], { encoding: 'utf8' }).trim();
  execFileSync('mount.exfat-fuse', [device, dir], { stdio: 'ignore' });
  // The device goes when the mount does.
  execFileSync('losetup', ['--detach', device]);
  unmountAtEnd(dir);
}
