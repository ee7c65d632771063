import { InvalidArgumentError } from 'commander';
import { DURATION_HELP, durationMs } from '../../contract/duration.ts';
import type { TaskView } from '../../contract/views.ts';
import { Home } from '../../platform/system/home.ts';
import { workingDirectory } from '../../platform/system/working-directory.ts';
import { type CallOptions, Client } from '../socket/client.ts';
import { remark } from './terminal.ts';

export const EXIT = { success: 0, failure: 1, badInput: 2, timedOut: 124, interrupted: 130 };

export const JSON_FLAG = ['--json', 'print one JSON value'] as const;

export const REPO_FLAG = ['--repo <path>', "only this repository: a path, such as ., or its folder's name"] as const;

const cwd = workingDirectory();

export function connect(): Client {
  return new Client(Home.of(process.env), process.env, cwd);
}

/** For commands that wait: `heeler down` does not end them, and they do not undo it. */
export const WAIT_FOR_DAEMON: CallOptions<never> = {
  onStopped: () => remark('heeler: the daemon was stopped; waiting for `heeler up`'),
};

export function exitStatusOf(tasks: TaskView[], deadline: number | undefined): number {
  if (Date.now() >= (deadline ?? Infinity) && tasks.some(({ ended_at }) => ended_at === null)) return EXIT.timedOut;
  return tasks.every(({ state }) => state === 'done') ? EXIT.success : EXIT.failure;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function asMilliseconds(text: string): number {
  const ms = durationMs(text);
  if (ms === null) throw new InvalidArgumentError(`It ${DURATION_HELP}.`);
  return ms;
}

export function asNumber(text: string): number {
  if (!/^-?\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

export function asCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function deadlineAfter(timeout: number | undefined): number | undefined {
  return timeout === undefined ? undefined : Date.now() + timeout;
}
