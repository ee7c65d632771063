import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { remove } from '../system/files.ts';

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

/** A fetch brings only the pointers. Each file arrives whole or not at all. */
export async function copyLfsFiles(fromGitDir: string, toGitDir: string): Promise<void> {
  const paths = usesLfs(fromGitDir) ? await readdir(storeOf(fromGitDir), { recursive: true }) : [];
  for (const oid of paths.map((path) => basename(path)).filter((name) => name.length === 64)) {
    const [file, draft] = [lfsFile(toGitDir, oid), lfsFile(toGitDir, `${oid}-${randomUUID()}`)];
    if (existsSync(file)) continue;
    await cp(lfsFile(fromGitDir, oid), draft)
      .then(() => rename(draft, file))
      .finally(() => remove(draft));
  }
}
