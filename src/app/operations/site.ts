import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { BadInput } from '../../core/errors.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import { type GateSource, gateOfBranch, gateOfCheckout } from '../../platform/config/gate-source.ts';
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
  /** The settings of this checkout. */
  config: Config;
  gate: GateSource;
  /** Those of the targets that were asked about, and are not checked out. */
  gatesOfTargets: Map<string, GateSource>;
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
  targets: string[] = [],
): Promise<Site> {
  const checkout = checkoutRoot(dir);
  const config = settings.strict(checkout);
  const git = new Git(checkout, gitEnvironment(home, env));
  const place = { home, git, config, folders: [relative(checkout, dir)] };
  const reading = gateOfCheckout(place);
  // It is awaited below, unless the repository has a fault, which says more.
  reading.catch(() => {});
  // Outside git the second fails, and the first says why if that is a fault.
  const [repository, tips] = await Promise.all([
    inspectRepository(git),
    git.resolve(wanted.map(branchRef)).catch(() => []),
    existsSync(join(checkout, '.git')) && checkGitVersion(git),
  ]);
  const branches = new Set(wanted.filter((_, index) => tips[index]));
  const gate = await reading;
  const gatesOfTargets = new Map<string, GateSource>();
  for (const target of targets.filter((name) => branches.has(name) && name !== repository?.branch))
    gatesOfTargets.set(target, await gateOfBranch(place, target));
  const copies = [gate, ...gatesOfTargets.values()].flatMap((source) => source.config.copy);
  if (repository) await Promise.all([listCopies(home, git, copies), noteEncryptedFiles(home, git)]);
  return { dir, git, repository, branches, config, gate, gatesOfTargets };
}
