import { existsSync } from 'node:fs';
import type { Findings } from '../config/findings.ts';
import { standInFindings } from '../config/gate.ts';
import { settingPath } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { named } from '../config/validate.ts';
import { BadInput } from '../core/errors.ts';
import { Git, gitEnvironment } from '../git/git.ts';
import { checkoutRoot, inspectRepository, type Repository } from '../git/repository.ts';
import type { Environment } from '../system/home.ts';
import type { Daemon } from './call.ts';

/** A place where tasks are done, as it is when they are added. */
export interface Site {
  /** The directory that was named: where `add` ran, or a team's `dir`. */
  dir: string;
  git: Git;
  repository: Repository | null;
  /** The settings of this checkout, which give the gate. */
  config: Config;
  found: Pick<Findings, 'setup' | 'checks'>;
}

export function directoryOfTeam({ home, settings }: Daemon, repo: string, team: string | undefined): string | null {
  const dir = team === undefined ? undefined : named(settings.strict(repo).teams, team, 'team').dir;
  if (dir === undefined) return null;
  const path = settingPath(home, repo, dir);
  if (!existsSync(path)) throw new BadInput(`teams.${team}.dir is ${path}, which does not exist`);
  return path;
}

export async function surveySite({ home, settings }: Daemon, dir: string, env: Environment): Promise<Site> {
  const checkout = checkoutRoot(dir);
  const config = settings.strict(checkout);
  const git = new Git(checkout, gitEnvironment(home, env));
  return { dir, git, repository: await inspectRepository(git), config, found: standInFindings(config, checkout) };
}
