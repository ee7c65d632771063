import type { Input, Output } from '../../../contract/operations.ts';
import type { TaskView } from '../../../contract/views.ts';
import type { Task } from '../../../core/task/task.ts';
import { searchTasks } from '../../../platform/store/browse.ts';
import { findTasks } from '../../../platform/store/tasks.ts';
import { type Call, findTask, taskIfKnown } from '../call.ts';
import { repoNamed } from '../repos.ts';
import type { TaskRecords } from '../services.ts';
import { briefOf, storedStates, viewer } from '../views.ts';

const LONGEST_CHAIN = 25;

export async function browse(services: TaskRecords, input: Input<'browse'>, call: Call): Promise<TaskView[]> {
  const { state: states, q, team, agent, before, limit } = input;
  // An attempt's id finds its task.
  const text = q && ((await taskIfKnown(services, q.trim()))?.id ?? q);
  const search = {
    text,
    team,
    agent,
    states: states && storedStates(states),
    repo: await repoNamed(services, call, input.repo),
  };
  const view = viewer(services);
  const found: TaskView[] = [];
  let beforeSeq = before === undefined ? undefined : (await findTask(services, before)).seq;
  for (;;) {
    const page = await searchTasks(services.database, { ...search, beforeSeq }, limit);
    found.push(...page.map(view).filter(({ state }) => states?.includes(state) ?? true));
    if (found.length >= limit || page.length < limit) return found.slice(0, limit);
    beforeSeq = page.at(-1)?.seq ?? 0;
  }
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
