import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckResult } from '../core/task/task.ts';
import { duration } from '../core/text/format.ts';
import { newObservation } from '../core/watchdog/observation.ts';
import { digestOutput } from '../gate/digest-output.ts';
import { Keeper } from '../runs/keeper.ts';
import { supervise } from '../runs/supervise.ts';
import { cleanSignal, logEntries } from '../runs/transcript.ts';
import { openCommand } from '../store/seal.ts';
import { accessOf, confined, sandboxTools } from './confinement.ts';
import type { Scope } from './scope.ts';

/** What `sh` exits with when a command cannot be executed or found. */
const CANNOT_RUN = [126, 127];

export interface Command {
  name: string;
  run: string;
  sealed?: string;
  timeout: number;
}

/** Runs a set-up or a check under a keeper. `step` names the run within its job. */
export function runCommand(scope: Scope, step: string, command: Command, cwd: string): Promise<CheckResult> {
  return scope.once(step, async () => {
    const dir = join(scope.dir, step);
    const access = accessOf(scope, { runDir: dir, workspace: cwd, env: scope.callerEnv });
    const { exit, stopped, ranMs, survivors } = await supervise({
      dir,
      workspace: cwd,
      abort: scope.abort,
      launch: async () =>
        confined(scope, await sandboxTools(scope), access, {
          argv: ['/bin/sh', '-c', `exec 2>&1\n${openCommand(scope.resources.home, command)}`],
          cwd,
          env: { ...scope.callerEnv, ...(await scope.runVariables()) },
          input: '',
        }),
      blank: newObservation(),
      limits: () => ({ silence: null, timeout: command.timeout }),
      reader: { framing: 'text', read: (text) => [{ type: 'printed', text }] },
      clean: (signal) => cleanSignal(signal, scope.mask, cwd),
      record: (signals) => scope.resources.logs.append(scope.task.id, logEntries(scope.mask(command.name), signals)),
    });
    if (survivors.length > 0)
      throw new Error(`${command.name} left processes that could not be ended: ${survivors.join(', ')}`);
    if (exit === null && !stopped) throw new Error(`${command.name} vanished before it finished`);

    const status = stopped
      ? 'timed_out'
      : exit === 0
        ? 'passed'
        : CANNOT_RUN.includes(exit ?? 0)
          ? 'cannot_run'
          : 'failed';
    const ending = stopped ? `killed after ${duration(ranMs)}` : `exit status ${exit}`;
    const output =
      status === 'passed'
        ? ''
        : `${digestOutput(scope.mask(await readFile(join(dir, 'out'), 'utf8')))}\n[${ending}]`.trim();
    return { name: command.name, run: command.run, status, output, ms: Math.round(ranMs) };
  });
}

/** Like `runCommand`, within the bound on checks at a time. */
export async function runCheck(scope: Scope, step: string, check: Command, cwd: string): Promise<CheckResult> {
  // One that an earlier daemon started is running already, and must be watched at once.
  const release = await scope.resources.checkSlots.take(scope.abort, Keeper.hasStarted(join(scope.dir, step)));
  return runCommand(scope, step, check, cwd).finally(release);
}
