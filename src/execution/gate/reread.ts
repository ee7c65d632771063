import { existsSync } from 'node:fs';
import { Refusal } from '../../core/errors.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import type { Task } from '../../core/task/task.ts';
import { buildGate } from '../../platform/config/gate.ts';
import { refuseFaultyGate } from '../../platform/config/gate-faults.ts';
import { foldersOfSources, gateOfBranch, gateOfCheckout } from '../../platform/config/gate-source.ts';
import { nameOfCheck } from '../../platform/config/load.ts';
import type { Settings } from '../../platform/config/settings.ts';
import { branchRef, Git, gitEnvironment } from '../../platform/git/git.ts';
import { inspectRepository, repositoryGone } from '../../platform/git/repository.ts';
import { openCommand, sealGate } from '../../platform/store/seal.ts';
import type { Environment, Home } from '../../platform/system/home.ts';
import type { Mask } from '../../platform/system/secrets.ts';

interface Reading {
  home: Home;
  settings: Settings;
  /** The one that the task is to run in. */
  env: Environment;
  mask: Mask;
  /** To replace the task's own. */
  goals?: string[];
}

/** The task's gate as its target has it now. */
export async function rereadGate(
  { spec, gate }: Task,
  { home, settings, env, mask, goals }: Reading,
): Promise<GateConfig> {
  if (spec.gitDir !== null && !existsSync(spec.gitDir)) throw new Refusal(repositoryGone(spec.checkout));
  const git = new Git(spec.checkout, gitEnvironment(home, env));
  const place = { home, git, config: settings.strict(spec.checkout), folders: foldersOfSources(gate.sources) };
  const { target } = spec;
  const isElsewhere = target !== null && (await inspectRepository(git))?.branch !== target;
  const [tip] = isElsewhere ? await git.resolve([branchRef(target)]) : [];
  const source = await (target && tip ? gateOfBranch(place, target) : gateOfCheckout(place));

  const teamChecks = (spec.team === null ? undefined : settings.strict(spec.repo).teams[spec.team]?.checks) ?? [];
  // A goal is looked up by its name where that still names a check, so that a fixed command is picked up.
  const names = [...source.config.gate.checks, ...source.found.checks].map(nameOfCheck);
  const own = gate.checks
    .filter(({ goal }) => goal)
    .map((goal) => (names.includes(goal.name) ? goal.name : openCommand(home, goal)));
  const fresh = buildGate(source, env, teamChecks, goals ?? own);
  if (spec.sharedDir === null) refuseFaultyGate(fresh, source.project);
  return sealGate(home, fresh, mask, gate);
}
