import type { Input, Output } from '../../contract/operations.ts';
import type { ChangedFile } from '../../contract/views.ts';
import { Refusal } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { JobContext, type Resources } from '../../execution/jobs/context.ts';
import { workspaceOf } from '../../execution/jobs/workspace.ts';
import type { Workspace } from '../../execution/workspace/workspace.ts';
import { FILE_LIST, parseFileList } from '../../platform/git/file-list.ts';
import { untied } from '../../platform/system/environment.ts';
import type { Environment } from '../../platform/system/home.ts';
import { MASKED, maskDeep } from '../../platform/system/secrets.ts';
import { type Call, findTask, maskOf } from './call.ts';
import type { Questions } from './integrations.ts';
import type { Uses } from './services.ts';

type Services = Resources & Uses<'engine' | 'hosts'>;
type DiffParams = Questions['diff']['params'];

const TIMEOUT_MS = 10_000;

/** All that the task has changed since it began. That includes what is not committed yet, if heeler would take it. */
export async function diff(services: Services, params: DiffParams, call: Call): Promise<Output<'diff'>> {
  const task = await findTask(services, params.id);
  const theirs = await fromItsHost(services, task, 'diff', { ...params, id: task.id });
  const text = theirs ?? (await patchOf(services, task, params, untied(call.env)));
  const shown = maskOf(services, call, task.id)(text);
  return { id: task.id, diff: shown, masked: shown !== text || (theirs?.includes(MASKED) ?? false) };
}

export async function diffFiles(services: Services, { id }: Input<'diffFiles'>, call: Call): Promise<ChangedFile[]> {
  const task = await findTask(services, id);
  const theirs = await fromItsHost(services, task, 'diffFiles', { id: task.id });
  return maskDeep(theirs ?? (await filesOf(services, task, untied(call.env))), maskOf(services, call, task.id));
}

// These two answers go through the database, so they are masked here, with the secrets that only this host knows.

export async function diffForOtherHost(services: Services, params: DiffParams): Promise<string> {
  const [task, env] = [await findTask(services, params.id), untied(process.env)];
  return maskOf(services, { env }, task.id)(await patchOf(services, task, params, env));
}

export async function diffFilesForOtherHost(services: Services, { id }: { id: string }): Promise<ChangedFile[]> {
  const [task, env] = [await findTask(services, id), untied(process.env)];
  return maskDeep(await filesOf(services, task, env), maskOf(services, { env }, task.id));
}

/** Undefined if this host is to read the work itself. */
async function fromItsHost<Name extends 'diff' | 'diffFiles'>(
  { hosts }: Uses<'hosts'>,
  task: Task,
  name: Name,
  params: Questions[Name]['params'],
): Promise<Questions[Name]['answer'] | undefined> {
  if (task.host === undefined || task.host === hosts.host) return undefined;
  const answer = await hosts.ask(task.host, name, params, TIMEOUT_MS);
  if (answer === undefined && !task.spec.remote)
    throw new Refusal(`the work of ${task.id} is on ${task.host} alone, which does not answer`);
  return answer;
}

async function patchOf(services: Services, task: Task, { stat, paths }: DiffParams, env: Environment): Promise<string> {
  const text = await (await workspaceHere(services, task, env)).diff(stat ? ['--stat'] : [], paths);
  return text && `${text}\n`;
}

async function filesOf(services: Services, task: Task, env: Environment): Promise<ChangedFile[]> {
  return parseFileList(await (await workspaceHere(services, task, env)).diff(FILE_LIST));
}

async function workspaceHere(services: Services, stored: Task, env: Environment): Promise<Workspace> {
  const task = await services.hosts.bringHere(stored);
  return workspaceOf(new JobContext(services, `${task.id}+diff`, task, new AbortController().signal, env));
}
