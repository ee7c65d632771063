import { BadInput, Refusal } from '../core/errors.ts';
import { splitId } from '../core/ids.ts';
import type { Task } from '../core/task/task.ts';
import { clip } from '../core/text/format.ts';
import type { Engine } from '../daemon/engine.ts';
import type { Resources } from '../jobs/scope.ts';
import { findTasks } from '../store/tasks.ts';
import type { Environment } from '../system/home.ts';

export interface Daemon extends Resources {
  engine: Engine;
  startedAt: number;
  stop(how: { kill: boolean }): Promise<never>;
}

/** One request, whichever way it came in. */
export interface Call {
  /** The same when the request is sent again. */
  key: string;
  cwd: string;
  env: Environment;
  /** Fires when the caller has gone. */
  closed: AbortSignal;
  /** Sends part of the answer ahead of the result. */
  send(item: unknown): Promise<void>;
  /** How many bytes the caller has yet to take. */
  backlog(): number;
}

/** Takes a task's id or one of its attempts'. */
export async function findTask({ engine, database }: Daemon, id: string): Promise<Task> {
  const wanted = splitId(id).task;
  const task = engine.fleet.tasks.get(wanted) ?? (await findTasks(database, [wanted]))[0];
  if (!task) throw new BadInput(`there is no task ${JSON.stringify(clip(id, 100))}; \`heeler ls\` lists them`);
  return task;
}

/** A worker that could acknowledge, retry or accept could hide its own failure. */
export function refuseWorker({ env }: Call, what: string): void {
  const worker = env.HEELER_ATTEMPT_ID || env.HEELER_TASK_ID;
  if (worker)
    throw new Refusal(
      `a worker agent cannot ${what}, and this is ${worker}; it has \`heeler done\` and \`heeler blocked\``,
    );
}
