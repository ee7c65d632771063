import { randomUUID } from 'node:crypto';
import { BadInput, Refusal } from '../../core/errors.ts';
import { attemptId, splitId } from '../../core/ids.ts';
import type { Task } from '../../core/task/task.ts';
import { clip } from '../../core/text/format.ts';
import { ownSecrets, ownSecretsToMask } from '../../platform/config/secrets.ts';
import { configuredTeam } from '../../platform/config/teams.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { copiedSecretsOfAll } from '../../platform/secrets/copied.ts';
import { findTasks, idsStartingWith } from '../../platform/store/tasks.ts';
import { untied } from '../../platform/system/environment.ts';
import type { Environment } from '../../platform/system/home.ts';
import { asSecretVariables, type Mask, maskFor } from '../../platform/system/secrets.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';

const MOST_CANDIDATES = 5;

/** One request, whichever way it came in. */
export interface Call {
  /** The same when the request is sent again. */
  key: string;
  /** The state of its task on which the caller chose this action. */
  revision?: string;
  cwd: string;
  env: Environment;
  /** Set if the caller cannot read heeler's secrets. Then its variables do not say who it is. */
  confined?: { worker: string | undefined };
  /** Fires when the caller has gone. */
  closed: AbortSignal;
  /** Sends part of the answer ahead of the result. */
  send(item: unknown): Promise<void>;
  /** How many bytes the caller has yet to take. */
  backlog(): number;
}

export type Connection = Pick<Call, 'confined' | 'closed' | 'send' | 'backlog'>;

/** For a request that comes with no connection to answer on. */
export function internalCall(env: Environment): Call {
  return {
    key: randomUUID(),
    cwd: '/',
    env,
    closed: new AbortController().signal,
    send: async () => {},
    backlog: () => 0,
  };
}

/** Takes a task's id or one of its attempts'. */
export async function taskIfKnown({ engine, database }: TaskRecords, id: string): Promise<Task | undefined> {
  const wanted = splitId(id).task;
  return engine.fleet.tasks.get(wanted) ?? (await findTasks(database, [wanted]))[0];
}

/** For an id that a person typed: the task of that id, or else the only one whose id starts so. */
export async function taskByPrefix(services: TaskRecords, id: string): Promise<Task | undefined> {
  const exact = await taskIfKnown(services, id);
  if (exact) return exact;
  const ids = await idsStartingWith(services.database, splitId(id).task, MOST_CANDIDATES + 1);
  if (ids.length < 2) return ids[0] === undefined ? undefined : taskIfKnown(services, ids[0]);
  const names = `${ids.slice(0, MOST_CANDIDATES).join(', ')}${ids.length > MOST_CANDIDATES ? ' and more' : ''}`;
  throw new BadInput(`${JSON.stringify(id)} is the start of several ids: ${names}`);
}

export async function findTask(services: TaskRecords, id: string): Promise<Task> {
  const task = await taskByPrefix(services, id);
  if (!task) throw new BadInput(`there is no task ${JSON.stringify(clip(id, 100))}; \`heeler ls\` lists them`);
  return task;
}

/** The whole id of the attempt that `id` names, if it names one. */
export function attemptNamed(task: string, id: string): string | undefined {
  const { attempt } = splitId(id);
  return attempt === null ? undefined : attemptId(task, attempt);
}

/** The team's name as the caller's settings spell it, if they have it. */
export function teamOf(
  { settings }: Uses<'settings'>,
  { cwd }: Pick<Call, 'cwd'>,
  name: string | undefined,
): string | undefined {
  return name && (configuredTeam(settings.current(checkoutRoot(cwd)), name) ?? name);
}

/** Whether the task's paths are this machine's. */
export function isHome({ hosts }: Uses<'hosts'>, { spec }: Task): boolean {
  return spec.home === hosts.host;
}

/** The task or attempt that the caller works on, if it is a worker. */
export async function workerOf({ sessions }: Uses<'sessions'>, { env, confined }: Call): Promise<string | null> {
  if (confined?.worker) return confined.worker;
  const named = env.HEELER_ATTEMPT_ID || env.HEELER_TASK_ID;
  if (named || !env.CLAUDE_CODE_SESSION_ID) return named || null;
  const { task = null, attempt, isFinishing } = (await sessions.find(env.CLAUDE_CODE_SESSION_ID)) ?? {};
  // A run that has left its marker must not speak for the attempt that follows.
  return task && attempt && isFinishing ? attemptId(task, attempt) : task;
}

export async function refuseWorker(services: Uses<'sessions'>, call: Call, what: string): Promise<void> {
  const worker = await workerOf(services, call);
  if (worker)
    throw new Refusal(
      `a worker agent cannot ${what}, and this is ${worker}; it has \`heeler done\` and \`heeler blocked\``,
    );
  if (call.confined)
    throw new Refusal(
      `this caller did not show heeler's key, so it cannot ${what}; if it is an older heeler, start it again`,
    );
}

/** What a task's runs get of the caller's environment: neither its ties to a calling agent nor heeler's own secrets. */
export function taskEnvironment(
  { home, settings }: Uses<'home' | 'settings'>,
  { env, cwd }: Pick<Call, 'env' | 'cwd'>,
): Environment {
  const { names, values } = ownSecrets(home, [settings.current(null), settings.current(checkoutRoot(cwd))], env);
  return Object.fromEntries(
    Object.entries(untied(env)).filter(([name, value]) => !names.includes(name) && !values.includes(value ?? '')),
  );
}

/** Masks the secrets of the caller, of the task if one is named, of copied files, and of heeler's own channels. */
export function maskOf({ home, settings, vault }: Environments, { env }: Pick<Call, 'env'>, task?: string): Mask {
  let mask: Mask | undefined;
  // Made at its first use, by when `add` has looked for files to copy.
  return (text) => {
    mask ??= maskFor(
      env,
      (task && vault.environment(task)) || {},
      asSecretVariables(copiedSecretsOfAll(home).keys()),
      ownSecretsToMask(home, settings.current(null)),
    );
    return mask(text);
  };
}
