import { join } from 'node:path';
import { Random } from '../support/random.ts';
import { Actor } from './actor.ts';
import { ACTS } from './acts.ts';
import { auditLines } from './audit-lines.ts';
import { auditTarget } from './audit-target.ts';
import { Checkout } from './checkout.ts';
import type { Daemon } from './daemon.ts';
import { Ledger } from './ledger.ts';
import { Player } from './player.ts';
import { commandOf, Runs } from './runs.ts';
import { Shell } from './shell.ts';
import { Tasks } from './tasks.ts';
import { copyTemplate } from './template.ts';

export interface Outcome {
  seed: number;
  acts: string[];
  faults: string[];
  /** How each task ended, such as `merged` or `cancelled`. */
  endings: string[];
}

/** Plays one seed in a repository of its own, and audits the result. */
export async function playScenario(daemon: Daemon, seed: number): Promise<Outcome> {
  const [random, ledger, runs] = [new Random(seed), new Ledger(), new Runs()];
  const { world } = daemon;
  const repo = join(world.root, `repo-${seed}`);
  const commonChecks = random.chance(0.12) ? ['suite'] : [];
  const settings = {
    ...(random.chance(0.1) && { setup: commandOf('setup') }),
    gate: { checks: commonChecks.map((name) => ({ name, run: commandOf(name) })) },
  };
  copyTemplate(world.repo, repo, settings, ledger);

  const env = { ...world.env, SCENARIO_PORT: String(await runs.listen()) };
  const tasks = new Tasks(daemon, runs, { cwd: repo, env }, ledger);
  const userShell = Shell.start(world.env);
  const checkout = new Checkout(new Actor(userShell, repo, { writer: 'user', task: null }, ledger, random));
  let shown = [];
  try {
    // The index of a copy has the file times of the original.
    await userShell.read('git update-index --refresh', repo);
    await checkout.remember();
    if (random.chance(0.3)) await checkout.perform(random.pick(ACTS.inCheckout));
    const count = random.chance(0.65) ? 1 : random.pick([2, 2, 2, 2, 2, 3]);
    // Tasks share the run of a common check on their base, and nothing shows that one waits for another's run.
    await addTasks(tasks, random, seed, commonChecks.length > 0 ? 1 : count);
    await new Player({ random, ledger, daemon, tasks, checkout, repo, userShell }).play();
    shown = await tasks.show();
    await checkout.verify();
    await auditTarget(userShell, repo, commonChecks, ledger);
    await auditLines(userShell, repo, daemon.home.worktrees, shown, ledger);
  } catch (error) {
    ledger.faults.push(`cannot finish: ${(error as Error).message}`);
    for (const id of tasks.ids) await tasks.cancel(id);
  } finally {
    userShell.end();
    runs.close();
  }
  const endings = shown.map(({ state, merged_commit }) => (merged_commit ? 'merged' : state));
  return { seed, acts: ledger.acts, faults: ledger.faults, endings };
}

/** Each task has a check of its own, named after it. */
async function addTasks(tasks: Tasks, random: Random, seed: number, count: number): Promise<void> {
  for (const letter of 'abc'.slice(0, count)) {
    const id = `s${seed}${letter}`;
    const after = random.chance(0.55) ? tasks.ids.slice(-1) : [];
    const merge = random.chance(tasks.ids.length < count - 1 ? 0.5 : 0.85);
    await tasks.add({ id, check: commandOf(id), merge, after });
  }
}
