import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readBlobs } from '../git/changes.ts';
import type { Git } from '../git/git.ts';
import { readable } from '../git/paths.ts';
import { readIfPresent } from '../system/files.ts';

/** The files whose text says how a project is set up and checked. */
const SETTINGS =
  /(^|\/)(heeler\.toml|package\.json|pnpm-workspace\.yaml|yarn\.lock|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Cargo\.toml|Makefile)$/;

export const PULL_TEMPLATE = /^(\.(github|gitea|forgejo)\/|docs\/)?pull_request_template(\.md|\.txt)?$/i;

/** A project's files, in a checkout or in a commit. */
export interface Project {
  /** Each with its blob, or null if git does not have it. */
  files: Map<string, string | null>;
  /** The text of a file of settings. It is empty if there is no such file. */
  read(file: string): string;
}

/** The tracked files, and all that lie at the top or in one of `folders`. */
export async function projectInCheckout(git: Git, folders: string[]): Promise<Project> {
  const root = git.cwd;
  const isInGit = existsSync(join(root, '.git'));
  const files = blobsByPath(isInGit ? await git.records(['ls-files', '--stage', '-z']) : [], 1);
  const subfolders = isInGit ? [] : entriesOf(root, '', true);
  for (const folder of ['', ...folders, ...subfolders])
    for (const file of entriesOf(root, folder, false)) if (!files.has(file)) files.set(file, null);
  return { files, read: (file) => readIfPresent(join(root, file)) ?? '' };
}

export async function projectInCommit(git: Git, commit: string): Promise<Project> {
  const files = blobsByPath(await git.records(['ls-tree', '-r', '-z', commit]), 2);
  const texts = await readBlobs(
    git,
    [...files].flatMap(([file, blob]) => (blob && (SETTINGS.test(file) || PULL_TEMPLATE.test(file)) ? blob : [])),
  );
  return { files, read: (file) => texts.get(files.get(file) ?? '') ?? '' };
}

function blobsByPath(records: string[], column: number): Project['files'] {
  return new Map(
    records.map((record) => [readable(record.slice(record.indexOf('\t') + 1)), record.split(/\s/, 3)[column] ?? null]),
  );
}

function entriesOf(root: string, folder: string, wantsFolders: boolean): string[] {
  try {
    const entries = readdirSync(join(root, folder), { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory() === wantsFolders).map(({ name }) => join(folder, name));
  } catch {
    // What cannot be read is no part of the project.
    return [];
  }
}
