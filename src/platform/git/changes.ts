import type { Git } from './git.ts';
import { type RawPath, readable } from './paths.ts';

export interface Change {
  path: string;
  /** Differs from `path` after a rename. */
  oldPath: string;
  /** Blob ids; null where the file did not or does not exist. */
  before: string | null;
  after: string | null;
  isSubmodule: boolean;
  /** What an index holds for it on either side. */
  entries: Record<'before' | 'after', { mode: string; path: RawPath }>;
}

/** Leaves out whatever the user's own diff settings would add. */
export const PLAIN_DIFF = [
  'diff',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--find-renames',
  '--ignore-submodules=none',
];

export const SUBMODULE_MODE = '160000';

/** A change with its path as the disk has it. */
export interface RawChange extends Change {
  path: RawPath;
  oldPath: RawPath;
  isNew: boolean;
  isDeleted: boolean;
  hasNewMode: boolean;
}

/** For people and for rules. `range` is two trees, or `base...commit`. */
export async function listChanges(git: Git, range: string[]): Promise<Change[]> {
  const changes = await rawChanges(git, [...PLAIN_DIFF, ...range]);
  return changes.map((change) => ({ ...change, path: readable(change.path), oldPath: readable(change.oldPath) }));
}

/** What a checkout must write to get from one tree to the other. */
export function changesBetween(git: Git, from: string, to: string): Promise<RawChange[]> {
  return rawChanges(git, ['diff-tree', '-r', '--ignore-submodules=none', from, to]);
}

/** `command` is any of git's diff commands. */
export async function rawChanges(git: Git, command: string[]): Promise<RawChange[]> {
  const fields = (await git.records([...command, '--raw', '-z', '--no-abbrev', '--'])).reverse();
  const blob = (id = ''): string | null => (/^0+$/.test(id) ? null : id);
  const changes: RawChange[] = [];
  for (let record = fields.pop(); record !== undefined; record = fields.pop()) {
    const [oldMode = '', newMode = '', before, after, status] = record.slice(1).split(' ');
    const oldPath = fields.pop() ?? '';
    const path = status?.startsWith('R') ? (fields.pop() ?? '') : oldPath;
    changes.push({
      path,
      oldPath,
      before: blob(before),
      after: blob(after),
      isSubmodule: [oldMode, newMode].includes(SUBMODULE_MODE),
      entries: { before: { mode: oldMode, path: oldPath }, after: { mode: newMode, path } },
      isNew: status === 'A',
      isDeleted: status === 'D',
      hasNewMode: oldMode !== newMode,
    });
  }
  return changes;
}

/** A renamed file counts under both its names. */
export function pathsOf(changes: Change[]): string[] {
  return changes.flatMap(({ path, oldPath }) => [path, oldPath]);
}

export function blobsOf(changes: Pick<Change, 'before' | 'after'>[]): string[] {
  return changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
}

/** The text of each named object. One that does not exist is left out. */
export async function readBlobs(git: Git, names: string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (names.length === 0) return texts;
  const output = await git.bytes(['cat-file', '--batch=%(objectsize)'], names.map((name) => `${name}\n`).join(''));
  let offset = 0;
  for (const name of names) {
    const start = output.indexOf('\n', offset) + 1;
    const size = Number(output.toString('utf8', offset, start));
    offset = Number.isNaN(size) ? start : start + size + 1;
    if (!Number.isNaN(size)) texts.set(name, output.toString('utf8', start, start + size));
  }
  return texts;
}

export function patch(git: Git, range: string[], options: string[] = [], paths: string[] = []): Promise<string> {
  const only = paths.map((path) => `:(top,literal)${path}`);
  return git.run([...PLAIN_DIFF, '--src-prefix=a/', '--dst-prefix=b/', ...options, ...range, '--', ...only]);
}
