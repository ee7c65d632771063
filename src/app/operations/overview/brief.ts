import type { Task } from '../../../core/task/task.ts';
import type { Daemon } from '../call.ts';
import { type TaskView, taskView } from '../views.ts';

const BRIEF = [
  'id',
  'title',
  'state',
  'reason',
  'overall',
  'resume_at',
  'agent',
  'working_agent',
  'team',
  'host',
  'cost_usd',
  'known_cost_usd',
  'created_at',
] as const;

/** What a row in a list needs of a task. */
export type TaskBrief = Pick<TaskView, (typeof BRIEF)[number]>;

export function briefOf(view: TaskView): TaskBrief {
  return Object.fromEntries(BRIEF.map((key) => [key, view[key]])) as TaskBrief;
}

/** Views any number of tasks as of one moment. */
export function viewer({ engine }: Daemon): (task: Task) => TaskView {
  const context = engine.context();
  return (task) => taskView(task, engine.fleet, context);
}
