import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { BadInput } from '../../core/errors.ts';
import { clip, listed } from '../../core/text/format.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { reposWithTasks } from '../../platform/store/browse.ts';
import { expandTilde } from '../../platform/system/home.ts';
import type { Call } from './call.ts';
import type { Uses } from './services.ts';

export function repos({ database }: Uses<'database'>): Promise<string[]> {
  return reposWithTasks(database);
}

/** The repository that `--repo` means: one whose path ends in that name, or else the one that holds that path. */
export async function repoNamed(
  services: Uses<'database'>,
  { cwd }: Call,
  given: string | undefined,
): Promise<string | undefined> {
  if (given === undefined) return undefined;
  const [known, name] = [await repos(services), given.replace(/(?<=.)\/+$/, '')];
  const matches = known.filter((repo) => repo === name || repo.endsWith(`/${name}`));
  if (matches.length > 1) throw new BadInput(`several repositories are called ${name}: ${listed(matches)}`);
  if (matches[0]) return matches[0];
  const path = resolve(cwd, expandTilde(name));
  if (existsSync(path)) return checkoutRoot(realpathSync(path));
  const others = known.length > 0 ? `; there are tasks in ${listed(known)}` : '';
  throw new BadInput(`there is no repository ${JSON.stringify(clip(name, 100))}${others}`);
}
