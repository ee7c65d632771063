import { TaskBrief, type TaskView } from '../../../contract/views.ts';
import type { Task } from '../../../core/task/task.ts';
import type { Uses } from '../services.ts';
import { taskView } from '../views.ts';

export function briefOf(view: TaskView): TaskBrief {
  return TaskBrief.parse(view);
}

/** Returns a function that makes task views, all for the same moment. */
export function viewer({ engine }: Uses<'engine'>): (task: Task) => TaskView {
  const context = engine.context();
  return (task) => taskView(task, engine.fleet, context);
}
