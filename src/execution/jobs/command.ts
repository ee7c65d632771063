import { existsSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import type { Run, Trial } from '../../core/gate/trial.ts';
import type { Check } from '../../core/task/checks.ts';
import { keyOf, SETUP } from '../../core/task/checks.ts';
import { duration } from '../../core/text/format.ts';
import { newObservation } from '../../core/watchdog/observation.ts';
import { openCommand } from '../../platform/store/seal.ts';
import { digest } from '../../platform/system/files.ts';
import type { Environment } from '../../platform/system/home.ts';
import { PRIVATE_FILE } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { digestOutput } from '../gate/digest-output.ts';
import { failedToLoad, foundNoNetwork, foundPortInUse, ranTests } from '../gate/read-output.ts';
import { reportInOutput } from '../gate/reports/read.ts';
import { isConfined, Keeper } from '../runs/keeper.ts';
import { hasLostOutput } from '../runs/output.ts';
import { supervise } from '../runs/supervise.ts';
import { cleanSignal, logEntries } from '../runs/transcript.ts';
import { refusalsIn } from '../sandbox/refusals.ts';
import { forChecks } from '../workspace/environment/isolate.ts';
import { withPackagesInPlace } from '../workspace/worktree/installs.ts';
import { accessOf, confined, environmentIn, sandboxTools } from './confinement.ts';
import type { JobContext } from './context.ts';

/** What `sh` exits with when a command cannot be executed or found. */
const CANNOT_RUN = [126, 127];

/** Two of its installs at a time damage its cache. Later versions of Yarn take `--immutable`. */
const YARN_1 = /\byarn\b(?!.*--(immutable|mutex))/;

export type Command = Pick<Check, 'name' | 'run' | 'sealed' | 'timeout' | 'dir'>;

/** With `hasPackages`, it goes on from what npm has installed before. */
export async function runSetup(
  context: JobContext,
  step: string,
  workspace: string,
  hasPackages = false,
): Promise<Run> {
  const { setup, sealedSetup: sealed, setupTimeout: timeout } = context.task.gate;
  const env = environmentIn(context, workspace, context.callerEnv);
  const script = (hasPackages && withPackagesInPlace(`${setup}`)) || `${setup}`;
  const start = (): Promise<Run> =>
    runCommand(context, step, { name: SETUP, run: script, sealed, timeout }, workspace, env);
  const run = await (YARN_1.test(`${setup}`) ? exclusively('the cache of Yarn 1', start) : start());
  return { ...run, isOffline: foundNoNetwork(run.output) };
}

/** Runs a check, within the bound on checks at a time. */
export async function runCheck(
  context: JobContext,
  step: string,
  check: Command,
  workspace: string,
  alone: Trial['alone'],
): Promise<Run> {
  const { resources, task, abort } = context;
  const repository = task.spec.gitDir ?? task.spec.checkout;
  const collisionMark = join(resources.home.cache, `collides-${digest(`${repository} ${keyOf(check)}`).slice(0, 32)}`);
  const request = { repository, alone: alone ?? (existsSync(collisionMark) ? 'repository' : undefined) };
  // One that an earlier daemon started is running already, and must be watched at once.
  const release = await resources.checkSlots.take(request, abort, Keeper.hasStarted(join(context.dir, step)));
  const env = forChecks(environmentIn(context, workspace, context.callerEnv));
  const run = await runCommand(context, step, check, workspace, env).finally(release);
  if (run.hasCollided) writeFileSync(collisionMark, '', PRIVATE_FILE);
  return run;
}

/** Runs a set-up or a check under a keeper. `step` names the run within its job. */
function runCommand(
  context: JobContext,
  step: string,
  command: Command,
  workspace: string,
  env: Environment,
): Promise<Run> {
  return context.once(step, async (): Promise<Run> => {
    const { home, clock, logs } = context.resources;
    const dir = join(context.dir, step);
    const access = accessOf(context, { runDir: dir, workspace, env });
    const at = clock.now();
    const { exit, stopped, ranMs, survivors } = await supervise({
      dir,
      workspace,
      abort: context.abort,
      launch: async () =>
        confined(context, await sandboxTools(context), access, {
          argv: ['/bin/sh', '-c', await scriptOf(openCommand(home, command), command.dir)],
          cwd: workspace,
          env: { ...env, ...(await context.runVariables()) },
          input: '',
        }),
      blank: newObservation(),
      limits: () => ({ silence: null, timeout: command.timeout }),
      reader: { framing: 'text', read: (text) => [{ type: 'printed', text }] },
      clean: (signal) => cleanSignal(signal, context.mask, workspace),
      record: (signals) => logs.append(context.task.id, logEntries(context.mask(command.name), signals)),
    });
    if (survivors.length > 0)
      throw new Error(`${command.name} left processes that could not be ended: ${survivors.join(', ')}`);
    if (exit === null && !stopped) throw new Error(`${command.name} vanished before it finished`);

    // `err` holds something only if the command could not be started.
    const raw = (await Promise.all(['out', 'err'].map((name) => readFile(join(dir, name), 'utf8')))).join('');
    const isWhole = !hasLostOutput(dir);
    const tests =
      isWhole && command.name !== SETUP ? await reportInOutput(raw, { home, mask: context.mask }) : undefined;
    // The part that was lost may have told of tests.
    const saysTestsRan = isWhole ? ranTests(raw) : ranTests(raw) || undefined;
    const result = {
      ...{ name: command.name, run: command.run, dir: command.dir, ms: Math.round(ranMs), at },
      ...{ tests, ranTests: Boolean(tests?.ran) || saysTestsRan },
    };
    if (exit === 0 && !stopped) return { ...result, status: 'passed', output: '' };

    const printed = context.mask(raw);
    const ending = stopped ? `killed after ${duration(ranMs)}` : `exit status ${exit}`;
    return {
      ...result,
      status: stopped ? 'timed_out' : CANNOT_RUN.includes(exit ?? 0) ? 'cannot_run' : 'failed',
      output: `${digestOutput(printed)}\n[${ending}]`.trim(),
      hasCollided: !stopped && foundPortInUse(printed),
      failedToLoad: failedToLoad(printed),
      ...(isConfined(dir) && { refusals: refusalsIn(printed, access) }),
    };
  });
}

async function scriptOf(command: string, dir: string | undefined): Promise<string> {
  // The parser is loaded only for a command that may need it.
  const script = command.includes('|')
    ? (await import('../gate/pipelines.ts')).withStatusBeforeFilters(command)
    : command;
  return ['exec 2>&1', ...(dir ? [`cd ${quote([`./${dir}`])} || exit 1`] : []), script].join('\n');
}
