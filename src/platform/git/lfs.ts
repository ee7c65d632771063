import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { remove } from '../system/files.ts';
import type { Git } from './git.ts';

/** The line of a Git LFS pointer that names its file. */
export const LFS_POINTER = /oid sha256:([0-9a-f]{64})/g;

function storeOf(gitDir: string): string {
  return join(gitDir, 'lfs/objects');
}

export function usesLfs(gitDir: string): boolean {
  return existsSync(storeOf(gitDir));
}

export function lfsFile(gitDir: string, oid: string): string {
  return join(storeOf(gitDir), oid.slice(0, 2), oid.slice(2, 4), oid);
}

/** The files that a commit's history names, and that no branch or tag brought. */
export async function lfsFilesOnlyIn(repository: Git, gitDir: string, commit: string): Promise<string[]> {
  if (!usesLfs(gitDir)) return [];
  const patches = ['--format=', '--patch', '--cc', '--no-ext-diff', '--no-textconv', '-G^oid sha256:'];
  const range = [commit, '--not', '--exclude=heeler/*', '--branches', '--tags', '--remotes', '--'];
  const added = (await repository.lines(['log', ...patches, ...range])).filter((line) => line.startsWith('+'));
  const oids = [...added.join('\n').matchAll(LFS_POINTER)].map(([, oid = '']) => oid);
  return oids.filter((oid) => existsSync(lfsFile(gitDir, oid)));
}

async function allLfsFiles(gitDir: string): Promise<string[]> {
  const paths = usesLfs(gitDir) ? await readdir(storeOf(gitDir), { recursive: true }) : [];
  return paths.map((path) => basename(path)).filter((name) => name.length === 64);
}

/** A fetch brings only the pointers. Each file arrives whole or not at all. */
export async function copyLfsFiles(fromGitDir: string, toGitDir: string, oids?: string[]): Promise<void> {
  for (const oid of oids ?? (await allLfsFiles(fromGitDir))) {
    const [file, draft] = [lfsFile(toGitDir, oid), lfsFile(toGitDir, `${oid}-${randomUUID()}`)];
    if (existsSync(file)) continue;
    await cp(lfsFile(fromGitDir, oid), draft)
      .then(() => rename(draft, file))
      .finally(() => remove(draft));
  }
}
