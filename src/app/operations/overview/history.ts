import type { Input, Output } from '../../../contract/operations.ts';
import type { TaskView } from '../../../contract/views.ts';
import type { TaskState } from '../../../core/task/phase.ts';
import type { Task } from '../../../core/task/task.ts';
import { searchTasks, tasksEndedSince } from '../../../platform/store/browse.ts';
import { findTasks } from '../../../platform/store/tasks.ts';
import { findTask } from '../call.ts';
import type { TaskRecords, Uses } from '../services.ts';
import { briefOf, viewer } from './brief.ts';

const LONGEST_CHAIN = 25;

export async function browse(
  services: TaskRecords,
  { state: states, q: text, team, before, limit }: Input<'browse'>,
): Promise<TaskView[]> {
  // A task that is stored as queued is shown as waiting while its agent is paused.
  const stored: TaskState[] | undefined = states?.includes('waiting') ? [...states, 'queued'] : states;
  const view = viewer(services);
  const found: TaskView[] = [];
  let beforeSeq = before === undefined ? Number.MAX_SAFE_INTEGER : (await findTask(services, before)).seq;
  for (;;) {
    const page = await searchTasks(services.database, { text, team, states: stored, beforeSeq }, limit);
    found.push(...page.map(view).filter(({ state }) => states?.includes(state) ?? true));
    if (found.length >= limit || page.length < limit) return found.slice(0, limit);
    beforeSeq = page.at(-1)?.seq ?? 0;
  }
}

/** The tasks that were active in the last `since` ms: unfinished ones first, then the most recently ended. */
export async function timeline(
  services: TaskRecords & Uses<'clock'>,
  { since, limit }: Input<'timeline'>,
): Promise<Output<'timeline'>> {
  const live = [...services.engine.fleet.tasks.values()].filter((task) => task.attempts.length > 0);
  const ended = await tasksEndedSince(services.database, services.clock.now() - since, limit + 1);
  const tasks = [...new Map([...live, ...ended].map((task) => [task.id, task])).values()];
  const lanes = tasks
    .slice(0, limit)
    .sort((a, b) => b.seq - a.seq)
    .map(viewer(services))
    .map((view) => ({ ...briefOf(view), attempts: view.attempts, reviews: view.reviews, ended_at: view.ended_at }));
  return { lanes, more: tasks.length > limit };
}

/** The task with its nearest ancestors and descendants, in the order in which they were added. */
export async function chain(services: TaskRecords, { id }: { id: string }): Promise<Output<'chain'>> {
  const task = await findTask(services, id);
  const walk = async (neighbours: (from: Task) => string[]): Promise<Task[]> => {
    const reached = new Map<string, Task>();
    for (let edge = [task]; edge.length > 0; ) {
      const ids = edge.flatMap(neighbours).filter((next) => !reached.has(next));
      edge = await findTasks(services.database, ids.slice(0, LONGEST_CHAIN - reached.size));
      for (const next of edge) reached.set(next.id, next);
    }
    return [...reached.values()];
  };
  const earlier = await walk(({ parents }) => parents.map((parent) => parent.id));
  const later = await walk(({ followers }) => followers);
  return [...earlier.sort(bySeq), task, ...later.sort(bySeq)]
    .map(viewer(services))
    .map((view) => ({ ...briefOf(view), after: view.after }));
}

function bySeq(a: Task, b: Task): number {
  return a.seq - b.seq;
}
