import { statOf } from '../system/files.ts';

/** A path in a repository, with one character for each byte, because a file's name need not be UTF-8. */
export type RawPath = string;

export function readable(path: RawPath): string {
  return Buffer.from(path, 'latin1').toString();
}

export function toRaw(text: string): RawPath {
  return Buffer.from(text).toString('latin1');
}

export function onDisk(dir: string, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(dir)}/${withoutSlash(path)}`, 'latin1');
}

/** Reads the output of a command that is given `-z`. */
export function recordsOf(output: Buffer): string[] {
  return output.toString('latin1').split('\0').filter(Boolean);
}

/** The input of a command that is given `-z`. */
export function asRecords(records: string[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(''), 'latin1');
}

export function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
}

/** `a`, `a/b` and `a/b/c`, for the last of these. */
export function prefixesOf(path: string): string[] {
  const parts = withoutSlash(path).split('/');
  return parts.map((_, index) => parts.slice(0, index + 1).join('/'));
}

/** What stands in the place of a new file, or of one of its folders. A directory's path ends in a slash. */
export function obstacleTo(dir: string, path: RawPath): RawPath | undefined {
  for (const prefix of prefixesOf(path)) {
    const stats = statOf(onDisk(dir, prefix));
    if (!stats?.isDirectory()) return stats && prefix;
  }
  return `${withoutSlash(path)}/`;
}

/** A set of paths, in which a directory stands for everything below it. */
export class PathSet {
  private readonly paths: Set<string>;

  constructor(paths: string[]) {
    this.paths = new Set(paths.map(withoutSlash));
  }

  covers(path: string): boolean {
    return this.paths.size > 0 && prefixesOf(path).some((prefix) => this.paths.has(prefix));
  }
}
