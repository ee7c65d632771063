import type { Task } from '../../core/task/task.ts';
import type { Daemon } from '../call.ts';
import { type TaskView, taskView } from '../views.ts';

/** What a row in a list needs of a task. */
export type TaskBrief = Pick<
  TaskView,
  'id' | 'title' | 'state' | 'reason' | 'overall' | 'resume_at' | 'agent' | 'team' | 'cost_usd' | 'created_at'
>;

export function briefOf(view: TaskView): TaskBrief {
  const { id, title, state, reason, overall, resume_at, agent, team, cost_usd, created_at } = view;
  return { id, title, state, reason, overall, resume_at, agent, team, cost_usd, created_at };
}

/** Views any number of tasks as of one moment. */
export function viewer({ engine }: Daemon): (task: Task) => TaskView {
  const context = engine.context();
  return (task) => taskView(task, engine.fleet, context);
}
