import type { ChangedFile } from '../../contract/views.ts';

/** With these options, `git diff` prints each file's modes and status, and then each file's numbers of lines. */
export const FILE_LIST = ['--raw', '--numstat', '-z'];

const STATUSES: Record<string, ChangedFile['status']> = { A: 'new', D: 'deleted' };

export function parseFileList(output: string): ChangedFile[] {
  const fields = output.split('\0').reverse();
  const next = (): string => fields.pop() ?? '';
  const files: Omit<ChangedFile, 'binary' | 'added' | 'removed'>[] = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [oldMode, newMode = '', , , letter = ''] = next().slice(1).split(' ');
    const old_path = letter.startsWith('R') ? next() : null;
    const status = STATUSES[letter] ?? 'changed';
    files.push({
      path: next(),
      old_path,
      status,
      new_mode: status === 'changed' && oldMode !== newMode ? newMode : null,
    });
  }
  return files.map((file) => {
    const [added, removed] = next().split('\t');
    // A rename's two names follow as fields of their own.
    if (file.old_path !== null) fields.length -= 2;
    return { ...file, binary: added === '-', added: Number(added) || 0, removed: Number(removed) || 0 };
  });
}
