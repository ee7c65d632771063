import type { Git } from './git.ts';
import type { RawPath } from './paths.ts';

export interface StatusEntry {
  /** A directory's ends in a slash. */
  path: RawPath;
  isTracked: boolean;
  /** The file differs from the index. */
  isUnstaged: boolean;
  /** The index differs from HEAD. */
  isStaged: boolean;
}

export async function readStatus(git: Git, options: string[]): Promise<StatusEntry[]> {
  const records = await git.records(['status', '--porcelain', '-z', '--no-renames', ...options]);
  return records.map((record) => {
    const isTracked = !/^[?!]/.test(record);
    return {
      path: record.slice(3),
      isTracked,
      isUnstaged: record[1] !== ' ',
      isStaged: isTracked && record[0] !== ' ',
    };
  });
}
