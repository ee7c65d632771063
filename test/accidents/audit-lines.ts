import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Ledger } from './ledger.ts';
import { marksInFiles, reachableMarks, without } from './marks.ts';
import type { Shell } from './shell.ts';

/** Every line is still reachable, unless an actor destroyed it. A file that git ignores may go if it is named. */
export async function auditLines(shell: Shell, repo: string, worktrees: string, tasks, ledger: Ledger): Promise<void> {
  const found = await reachableMarks(shell, repo, '--all');
  const folders = readdirSync(worktrees).filter((name) => tasks.some(({ id }) => name.split('+')[0] === id));
  for (const dir of folders.map((name) => join(worktrees, name)))
    found.push(...(existsSync(join(dir, '.git')) ? await reachableMarks(shell, dir, '--all') : marksInFiles(dir)));

  const told = JSON.stringify(tasks.map(({ notices, history, leftovers }) => [notices, history, leftovers]));
  const named = [...ledger.lines].filter(([, { file }]) => file.endsWith('.log') && told.includes(file));
  for (const mark of without(ledger.lines.keys(), [...found, ...ledger.destroyed, ...named.map(([mark]) => mark)]))
    ledger.fault('lost work', ledger.describe(mark));
}
