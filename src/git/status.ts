import type { Git } from './git.ts';

export interface StatusEntry {
  /** A directory's ends in a slash. */
  path: string;
  kind: 'tracked' | 'untracked' | 'ignored';
  /** The file differs from the index. */
  unstaged: boolean;
  /** The index differs from HEAD. */
  staged: boolean;
  /** A submodule with edits of its own. */
  dirtySubmodule: boolean;
}

export interface Status {
  head: string;
  /** `(detached)` if there is none. */
  branch: string;
  entries: StatusEntry[];
}

/** How many fields come before the path, by a record's first character. */
const FIELDS_BEFORE_PATH: Record<string, number> = { '1': 8, u: 10, '?': 1, '!': 1 };

export async function readStatus(git: Git, options: string[]): Promise<Status> {
  const format = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '--ignore-submodules=none'];
  const records = await git.list(['status', ...format, ...options]);
  const header = (name: string): string =>
    records.find((record) => record.startsWith(`# ${name} `))?.split(' ')[2] ?? '';
  const entries = records.flatMap((record): StatusEntry[] => {
    const fields = record.split(' ');
    const [type = '', change = '', submodule = ''] = fields;
    const before = FIELDS_BEFORE_PATH[type];
    if (before === undefined) return [];
    const path = fields.slice(before).join(' ');
    if (before === 1)
      return [
        { path, kind: type === '?' ? 'untracked' : 'ignored', unstaged: true, staged: false, dirtySubmodule: false },
      ];
    return [
      {
        path,
        kind: 'tracked',
        unstaged: change[1] !== '.',
        staged: change[0] !== '.',
        dirtySubmodule: /^S.(M|.U)/.test(submodule),
      },
    ];
  });
  return { head: header('branch.oid'), branch: header('branch.head'), entries };
}
