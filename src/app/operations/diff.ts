import type { Input, Output } from '../../contract/operations.ts';
import { Refusal } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import { JobContext } from '../../execution/jobs/context.ts';
import { workspaceOf } from '../../execution/jobs/workspace.ts';
import { untied } from '../../platform/system/environment.ts';
import type { Environment } from '../../platform/system/home.ts';
import { type Call, findTask, maskOf } from './call.ts';
import type { Uses } from './services.ts';

const TIMEOUT_MS = 10_000;

/** All that the task has changed since it began. For one that is at work, that includes what is not committed yet. */
export async function diff(
  services: Resources & Uses<'engine' | 'hosts'>,
  { id, stat }: Input<'diff'>,
  call: Call,
): Promise<Output<'diff'>> {
  const { hosts } = services;
  const task = await findTask(services, id);
  const isElsewhere = task.host !== undefined && task.host !== hosts.host;
  const theirs = isElsewhere ? await hosts.ask(task.host, 'diff', { id: task.id, stat }, TIMEOUT_MS) : undefined;
  if (isElsewhere && theirs === undefined && !task.spec.remote)
    throw new Refusal(`the work of ${task.id} is on ${task.host} alone, which does not answer`);
  return {
    id: task.id,
    diff: maskOf(services, call, task.id)(theirs ?? (await unmaskedDiff(services, task, stat, untied(call.env)))),
  };
}

/** It goes through the database, so it is masked here, with the secrets that only this host knows. */
export async function diffForOtherHost(
  services: Resources & Uses<'engine' | 'hosts'>,
  { id, stat }: Input<'diff'>,
): Promise<string> {
  const [task, env] = [await findTask(services, id), untied(process.env)];
  return maskOf(services, { env }, task.id)(await unmaskedDiff(services, task, stat, env));
}

async function unmaskedDiff(
  services: Resources & Uses<'hosts'>,
  stored: Task,
  stat: boolean | undefined,
  env: Environment,
): Promise<string> {
  const task = await services.hosts.bringHere(stored);
  const context = new JobContext(services, `${task.id}+diff`, task, new AbortController().signal, env);
  const text = await workspaceOf(context).diff(stat ? ['--stat'] : []);
  return text && `${text}\n`;
}
