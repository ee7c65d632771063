import { Refusal } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { JobContext } from '../../execution/jobs/context.ts';
import { workspaceOf } from '../../execution/jobs/workspace.ts';
import { untied } from '../../platform/system/environment.ts';
import type { Environment } from '../../platform/system/home.ts';
import { type Call, type Daemon, findTask, maskOf } from './call.ts';

const TIMEOUT_MS = 10_000;

/** All that the task has changed since it began. For one that is at work, that includes what is not committed yet. */
export async function diff(
  daemon: Daemon,
  { id, stat }: { id: string; stat?: boolean },
  call: Call,
): Promise<{ id: string; diff: string }> {
  const { cluster } = daemon;
  const task = await findTask(daemon, id);
  const isElsewhere = cluster && task.host !== undefined && task.host !== cluster.host;
  const theirs = isElsewhere ? await cluster.ask(`${task.host}`, 'diff', { id: task.id, stat }, TIMEOUT_MS) : undefined;
  if (isElsewhere && theirs === undefined && !task.spec.remote)
    throw new Refusal(`the work of ${task.id} is on ${task.host} alone, which does not answer`);
  return {
    id: task.id,
    diff: maskOf(daemon, call, task.id)(theirs ?? (await unmaskedDiff(daemon, task, stat, untied(call.env)))),
  };
}

/** It goes through the database, so it is masked here, with the secrets that only this host knows. */
export async function diffForOtherHost(daemon: Daemon, { id, stat }: { id: string; stat?: boolean }): Promise<string> {
  const [task, env] = [await findTask(daemon, id), untied(process.env)];
  return maskOf(daemon, { env }, task.id)(await unmaskedDiff(daemon, task, stat, env));
}

async function unmaskedDiff(
  daemon: Daemon,
  stored: Task,
  stat: boolean | undefined,
  env: Environment,
): Promise<string> {
  const task = (await daemon.cluster?.bringHere(stored)) ?? stored;
  const context = new JobContext(daemon, `${task.id}+diff`, task, new AbortController().signal, env);
  const text = await workspaceOf(context).diff(stat ? ['--stat'] : []);
  return text && `${text}\n`;
}
