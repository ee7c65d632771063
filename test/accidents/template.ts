import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Ledger } from './ledger.ts';
import { Shell } from './shell.ts';

/** The user and the tasks all add to the end of this file, so they meet conflicts. */
export const SHARED = 'shared.txt';
/** Only the user edits this file. */
export const NOTES = 'notes.txt';
export const USER = 'user';

const FILES_OF_MARKS = [SHARED, NOTES, 'feature.txt', SHARED, 'docs.txt', 'latest.txt', NOTES];
const write = (number: number) => `write mark-${number} ${FILES_OF_MARKS[number - 1]}`;

/** `feature` edits the shared file and `docs` does not. The last commit of `main` is on no other branch. */
const SCRIPT = `set -e
commit() { git add -A; git commit -qm "$1"; }
git init -q --template= --initial-branch=main
git config maintenance.auto false
mkdir .git/info .git/hooks; echo heeler.toml >.git/info/exclude
echo '*.log' >.gitignore; ${write(1)}; commit First
${write(2)}; commit Second; git tag v1
git switch -qc feature; ${write(3)}; ${write(4)}; commit Feature
git switch -qc docs main; ${write(5)}; commit Docs
git switch -q main; ${write(6)}; commit Latest
${write(7)}; git stash -q
rm .git/logs/HEAD
git repack -adnq`;

/** Makes the repository that each scenario gets a copy of. */
export async function makeTemplate(dir: string, env): Promise<void> {
  const shell = Shell.start(env);
  const { ok, output } = await shell.run(`rm -rf .git\n${SCRIPT}`, dir, USER);
  shell.end();
  if (!ok) throw new Error(output);
}

export function copyTemplate(template: string, repo: string, settings: object, ledger: Ledger): void {
  cpSync(template, repo, { recursive: true });
  writeFileSync(join(repo, 'heeler.toml'), stringify(settings));
  for (const file of FILES_OF_MARKS) ledger.lines.set(ledger.newMark(), { file, writer: 'user', task: null });
}
