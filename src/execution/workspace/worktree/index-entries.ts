import type { Git } from '../../../platform/git/git.ts';
import { type RawPath, readable } from '../../../platform/git/paths.ts';

export interface IndexEntry {
  mode: string;
  object: string;
  /** A sparse checkout leaves it off the disk. */
  isSkipped: boolean;
}

export async function readIndex(git: Git): Promise<Map<RawPath, IndexEntry>> {
  const records = await git.records(['ls-files', '-t', '--stage', '-z']);
  return new Map(
    records.map((record) => {
      const [tag, mode = '', object = ''] = record.split(' ', 3);
      return [record.slice(record.indexOf('\t') + 1), { mode, object, isSkipped: tag === 'S' }];
    }),
  );
}

export function foldCase(path: RawPath): string {
  return readable(path).toLowerCase();
}
