import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from '../git/git.ts';
import { type RawPath, readable } from '../git/paths.ts';
import { adminDirOf } from '../git/repository.ts';
import { readJson, writeJson } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { secretsAt } from './read-file.ts';
import type { Secrets } from './values.ts';

const PACKAGES = /(^|\/)(node_modules|site-packages|\.git)\//;

/** The untracked files of a checkout that `copy` names. It also notes which of them hold secrets. */
export async function listCopies(home: Home, checkout: Git, patterns: string[]): Promise<RawPath[]> {
  if (patterns.length === 0) return [];
  const globs = patterns.map((pattern) => `:(glob)${pattern}`);
  const paths = await checkout.records(['ls-files', '--others', '-z', '--', ...globs]);
  noteHolders(home, checkout, paths);
  return paths;
}

/** What git-crypt keeps encrypted must not be committed in the clear under another name. */
export async function noteEncryptedFiles(home: Home, checkout: Git): Promise<void> {
  if (existsSync(join(adminDirOf(checkout.cwd), 'git-crypt')))
    noteHolders(home, checkout, await checkout.records(['ls-files', '-z', '--', ':(attr:filter=git-crypt)']));
}

function noteHolders(home: Home, checkout: Git, paths: RawPath[]): void {
  const holders = holdersOfSecrets(home);
  const known = holders[checkout.cwd] ?? [];
  const fresh = paths
    .map(readable)
    .filter((path) => !known.includes(path) && !PACKAGES.test(path) && secretsAt(join(checkout.cwd, path)).size > 0);
  if (fresh.length > 0) {
    const present = Object.entries(holders).filter(([dir]) => existsSync(dir));
    writeJson(listOf(home), { ...Object.fromEntries(present), [checkout.cwd]: [...known, ...fresh] });
  }
}

/** The values are read each time and never stored. Both copies are read, since the worktree's may be older. */
export function copiedSecrets(home: Home, checkout: string, worktree: string): Secrets {
  const paths = holdersOfSecrets(home)[checkout] ?? [];
  return secretsIn(paths.flatMap((path) => [join(checkout, path), join(worktree, path)]));
}

export function copiedSecretsOfAll(home: Home): Secrets {
  const holders = Object.entries(holdersOfSecrets(home));
  return secretsIn(holders.flatMap(([checkout, paths]) => paths.map((path) => join(checkout, path))));
}

function listOf(home: Home): string {
  return join(home.secrets, 'copied+files.json');
}

/** The paths of files that hold secrets, by checkout. */
function holdersOfSecrets(home: Home): Record<string, string[]> {
  return readJson(listOf(home)) ?? {};
}

function secretsIn(files: string[]): Secrets {
  return new Map(files.flatMap((file) => [...secretsAt(file)]));
}
