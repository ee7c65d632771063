import { existsSync, realpathSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { isAbsolute, relative, resolve } from 'node:path';
import { LIMITS, tooLarge } from '../../contract/limits.ts';
import type { Input } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import { BadInput } from '../../core/errors.ts';
import { PIPED_PLAN } from '../../core/task/plan.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { searchTasks } from '../../platform/store/browse.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { digest } from '../../platform/system/files.ts';
import { expandTilde } from '../../platform/system/home.ts';
import { readTextFile } from '../../platform/system/text.ts';
import { type Call, taskByPrefix } from './call.ts';
import type { TaskRecords, Uses } from './services.ts';
import { viewer } from './views.ts';
import { untilSettled } from './wait.ts';

/** A plan is known by its file, and by the repository that it is added to. A pipe is a new plan each time. */
export function planName({ cwd, key }: Pick<Call, 'cwd' | 'key'>, file: string): string {
  const repo = checkoutRoot(cwd);
  if (file === '-' || /^\/(dev\/(stdin|fd\/)|proc\/)/.test(file))
    return `${PIPED_PLAN}${digest(key).slice(0, 10)} in ${repo}`;
  const given = resolve(cwd, expandTilde(file));
  const path = existsSync(given) ? realpathSync(given) : given;
  const inside = relative(repo, path);
  return `${inside.startsWith('..') || isAbsolute(inside) ? path : inside} in ${repo}`;
}

export async function readPlanFile({ cwd }: Call, file: string): Promise<string> {
  const path = resolve(cwd, expandTilde(file));
  const stats = await stat(path).catch(() => null);
  if (!stats?.isFile()) throw new BadInput(`${path} ${stats ? 'is not a file' : 'does not exist'}`);
  if (stats.size > LIMITS.planBytes) throw tooLarge('the plan', LIMITS.planBytes);
  return readTextFile(path);
}

/** Cancels all of a plan's tasks that are open or escalated. Returns once their processes are gone. */
export async function cancelPlan(
  services: TaskRecords & Uses<'clock'>,
  { plan }: Input<'cancelPlan'>,
  call: Call,
): Promise<TaskView[]> {
  const { database, engine } = services;
  const escalated = await searchTasks(database, { states: ['escalated'] }, Number.MAX_SAFE_INTEGER);
  const open = [...engine.fleet.tasks.values(), ...escalated];
  const tasksOf = (name: string): string[] => open.filter(({ spec }) => spec.plan === name).map(({ id }) => id);
  let ids = tasksOf(planName(call, plan));
  if (ids.length === 0) {
    const name = (await taskByPrefix(services, plan))?.spec.plan;
    if (!name) throw new BadInput(`${plan} is neither the file of a plan with open tasks, nor a task of a plan`);
    ids = tasksOf(name);
  }
  await engine.submit({ type: 'cancel_plan', tasks: ids, request: call.key });
  await untilSettled(services, call, ids);
  return (await findTasks(database, ids)).sort((a, b) => a.seq - b.seq).map(viewer(services));
}
