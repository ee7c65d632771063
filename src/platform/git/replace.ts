import { copyFileSync, existsSync, mkdirSync, type PathLike, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson, statOf, writeJson } from '../system/files.ts';
import { quote } from '../system/shells.ts';
import type { RawChange } from './changes.ts';
import type { Git } from './git.ts';
import { asRecords, onDisk, type RawPath } from './paths.ts';
import { readStatus } from './status.ts';

// Git sees that a file is unchanged, and overwrites it a moment later. What a person saves in between would be lost.
// So a merge moves each old file into `dir`, and writes the new one only where there is none.

const LIST = 'files.json';

/** Writes the two scripts for the merge hook: `before` runs ahead of git's own checkout, and `after` follows it. */
export async function planReplacement(checkout: Git, dir: string, changes: RawChange[]): Promise<void> {
  const files = await filesToReplace(checkout, changes);
  const [deleted, edited] = [files.filter(({ isDeleted }) => isDeleted), files.filter(({ isDeleted }) => !isDeleted)];
  const numbers = new Map(files.map((file, number) => [file, number]));
  const move = (file: RawChange): string => `mv ${quote(`./${file.path}`)} "$1/${numbers.get(file)}"`;
  const emptied = new Set(deleted.map(({ path }) => dirname(path)).filter((folder) => folder !== '.'));
  const entries = files.map(({ path, before, after, entries }) => `${entries.after.mode} ${after ?? before}\t${path}`);
  const write = (name: string, lines: string[]): void => writeFileSync(join(dir, name), lines.join('\n'), 'latin1');

  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'entries'), asRecords(entries));
  writeFileSync(join(dir, 'edited'), asRecords(edited.map(({ path }) => path)));
  write('before', [
    ...deleted.map(move),
    ...[...emptied].map((folder) => `rmdir -p ${quote(`./${folder}`)} 2>/dev/null || true`),
    // Git then takes these files as done.
    ...(files.length > 0 ? ['git update-index -z --index-info <"$1/entries"'] : []),
  ]);
  write('after', edited.length > 0 ? [...edited.map(move), 'git checkout-index -u -z --stdin <"$1/edited"'] : []);
  writeJson(
    join(dir, LIST),
    files.map(({ path }) => [path, stampOf(onDisk(checkout.cwd, path))]),
  );
}

async function filesToReplace(checkout: Git, changes: RawChange[]): Promise<RawChange[]> {
  const files = changes.filter(
    ({ path, isNew, isSubmodule }) => !isNew && !isSubmodule && statOf(onDisk(checkout.cwd, path))?.isFile(),
  );
  if (files.length === 0) return [];
  // A file that the user has told git to pass over would lose that mark.
  const ordinary = new Set(await checkout.records(['ls-files', '-v', '-z']));
  return files.filter(({ path }) => ordinary.has(`H ${path}`));
}

/** Gives back each old file that was saved before it was moved, as if it had been saved a moment later. */
export async function finishReplacement(checkout: Git, dir: string): Promise<void> {
  const listed = readJson<[RawPath, string][]>(join(dir, LIST)) ?? [];
  const saved = listed
    .map(([path, stamp], number) => ({ path, stamp, file: join(dir, String(number)) }))
    .filter(({ file, stamp }) => existsSync(file) && stampOf(file) !== stamp);
  const status = saved.length > 0 ? await readStatus(checkout, ['--untracked-files=all']) : [];
  const differing = new Set(status.map(({ path }) => path));
  for (const { path, file } of saved) {
    const place = onDisk(checkout.cwd, path);
    const wasSavedAgain = differing.has(path) && statOf(place);
    if (wasSavedAgain) continue;
    mkdirSync(onDisk(checkout.cwd, dirname(path)), { recursive: true });
    rmSync(place, { force: true });
    copyFileSync(file, place);
  }
  rmSync(dir, { recursive: true, force: true });
}

function stampOf(file: PathLike): string {
  const stats = statOf(file);
  return `${stats?.size} ${stats?.mtimeMs}`;
}
