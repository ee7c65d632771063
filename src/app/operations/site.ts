import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../../core/errors.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import type { Findings } from '../../platform/config/findings.ts';
import { standInFindings } from '../../platform/config/gate.ts';
import { settingPath } from '../../platform/config/load.ts';
import type { Config } from '../../platform/config/schema.ts';
import { named } from '../../platform/config/validate.ts';
import { branchRef, Git, gitEnvironment } from '../../platform/git/git.ts';
import { checkoutRoot, inspectRepository, type Repository } from '../../platform/git/repository.ts';
import { checkGitVersion } from '../../platform/git/version.ts';
import { listCopies, noteEncryptedFiles } from '../../platform/secrets/copied.ts';
import type { Environment } from '../../platform/system/home.ts';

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
  { home, settings }: Pick<Resources, 'home' | 'settings'>,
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
  { home, settings }: Pick<Resources, 'home' | 'settings'>,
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
