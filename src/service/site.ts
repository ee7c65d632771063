import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Findings } from '../config/findings.ts';
import { standInFindings } from '../config/gate.ts';
import { settingPath } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { named } from '../config/validate.ts';
import { BadInput } from '../core/errors.ts';
import { branchRef, Git, gitEnvironment } from '../git/git.ts';
import { checkoutRoot, inspectRepository, type Repository } from '../git/repository.ts';
import { checkGitVersion } from '../git/version.ts';
import type { Resources } from '../jobs/scope.ts';
import { listCopies, noteEncryptedFiles } from '../secrets/copied.ts';
import type { Environment } from '../system/home.ts';

type Dependencies = Pick<Resources, 'home' | 'settings'>;

/** A place where tasks are done, as it is when they are added. */
export interface Site {
  /** The directory that was named: where `add` ran, or a team's `dir`. */
  dir: string;
  git: Git;
  repository: Repository | null;
  /** Those of the branches that were asked about which exist. */
  branches: Set<string>;
  /** The settings of this checkout, which give the gate. */
  config: Config;
  found: Pick<Findings, 'setup' | 'checks'>;
}

export function directoryOfTeam(
  { home, settings }: Dependencies,
  repo: string,
  team: string | undefined,
): string | null {
  const dir = team === undefined ? undefined : named(settings.strict(repo).teams, team, 'team').dir;
  if (dir === undefined) return null;
  const path = settingPath(home, repo, dir);
  if (!existsSync(path)) throw new BadInput(`teams.${team}.dir is ${path}, which does not exist`);
  return path;
}

export async function surveySite(
  { home, settings }: Dependencies,
  dir: string,
  env: Environment,
  wanted: string[],
): Promise<Site> {
  const checkout = checkoutRoot(dir);
  const config = settings.strict(checkout);
  const git = new Git(checkout, gitEnvironment(home, env));
  // Outside git the second fails, and the first says why if that is a fault.
  const [repository, tips] = await Promise.all([
    inspectRepository(git),
    git.resolve(wanted.map(branchRef)).catch(() => []),
    existsSync(join(checkout, '.git')) && checkGitVersion(git),
  ]);
  if (repository) await Promise.all([listCopies(home, git, config.copy), noteEncryptedFiles(home, git)]);
  const branches = new Set(wanted.filter((_, index) => tips[index]));
  return { dir, git, repository, branches, config, found: standInFindings(config, checkout) };
}
