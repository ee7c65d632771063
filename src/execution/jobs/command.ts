import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CheckResult } from '../../core/task/checks.ts';
import { duration } from '../../core/text/format.ts';
import { newObservation } from '../../core/watchdog/observation.ts';
import { openCommand } from '../../platform/store/seal.ts';
import { digestOutput } from '../gate/digest-output.ts';
import { isConfined, Keeper } from '../runs/keeper.ts';
import { supervise } from '../runs/supervise.ts';
import { cleanSignal, logEntries } from '../runs/transcript.ts';
import { refusalsIn } from '../sandbox/refusals.ts';
import { accessOf, confined, sandboxTools } from './confinement.ts';
import type { JobContext } from './context.ts';

/** What `sh` exits with when a command cannot be executed or found. */
const CANNOT_RUN = [126, 127];

export interface Command {
  name: string;
  run: string;
  sealed?: string;
  timeout: number;
}

/** Runs a set-up or a check under a keeper. `step` names the run within its job. */
export function runCommand(context: JobContext, step: string, command: Command, cwd: string): Promise<CheckResult> {
  return context.once(step, async () => {
    const dir = join(context.dir, step);
    const access = accessOf(context, { runDir: dir, workspace: cwd, env: context.callerEnv });
    const { exit, stopped, ranMs, survivors } = await supervise({
      dir,
      workspace: cwd,
      abort: context.abort,
      launch: async () =>
        confined(context, await sandboxTools(context), access, {
          argv: ['/bin/sh', '-c', `exec 2>&1\n${openCommand(context.resources.home, command)}`],
          cwd,
          env: { ...context.callerEnv, ...(await context.runVariables()) },
          input: '',
        }),
      blank: newObservation(),
      limits: () => ({ silence: null, timeout: command.timeout }),
      reader: { framing: 'text', read: (text) => [{ type: 'printed', text }] },
      clean: (signal) => cleanSignal(signal, context.mask, cwd),
      record: (signals) =>
        context.resources.logs.append(context.task.id, logEntries(context.mask(command.name), signals)),
    });
    if (survivors.length > 0)
      throw new Error(`${command.name} left processes that could not be ended: ${survivors.join(', ')}`);
    if (exit === null && !stopped) throw new Error(`${command.name} vanished before it finished`);

    const result = { name: command.name, run: command.run, ms: Math.round(ranMs) };
    if (exit === 0 && !stopped) return { ...result, status: 'passed', output: '' };

    // `err` holds something only if the command could not be started.
    const [out, err] = await Promise.all(['out', 'err'].map((name) => readFile(join(dir, name), 'utf8')));
    const printed = context.mask(`${out}${err}`);
    const ending = stopped ? `killed after ${duration(ranMs)}` : `exit status ${exit}`;
    return {
      ...result,
      status: stopped ? 'timed_out' : CANNOT_RUN.includes(exit ?? 0) ? 'cannot_run' : 'failed',
      output: `${digestOutput(printed)}\n[${ending}]`.trim(),
      ...(isConfined(dir) && { refusals: refusalsIn(printed, access) }),
    };
  });
}

/** Like `runCommand`, within the bound on checks at a time. */
export async function runCheck(context: JobContext, step: string, check: Command, cwd: string): Promise<CheckResult> {
  // One that an earlier daemon started is running already, and must be watched at once.
  const release = await context.resources.checkSlots.take(context.abort, Keeper.hasStarted(join(context.dir, step)));
  return runCommand(context, step, check, cwd).finally(release);
}
