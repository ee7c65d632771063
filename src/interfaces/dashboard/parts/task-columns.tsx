import type { TaskBrief } from '../../../contract/views.ts';
import { who } from '../text/words.ts';
import { Ago, Cost, TaskBadge, TaskName } from './labels.tsx';
import type { Column } from './table.tsx';

type TaskColumn = Column<TaskBrief>;

export const TASK: TaskColumn = { name: 'Task', className: 'wide', cell: (task) => <TaskName task={task} /> };

export const STATE: TaskColumn = { name: 'State', className: 'bare', cell: (task) => <TaskBadge task={task} /> };

export const AGENT: TaskColumn = {
  name: 'Agent',
  className: 'bare',
  cell: ({ team, ...task }) => (
    <span className="name">
      {who({ ...task, agent: task.working_agent })} {team && <span className="muted">· {team}</span>}
    </span>
  ),
};

/** A task that has had no attempt has no cost, which is not the same as an unknown one. */
export const COST: Column<TaskBrief & { attempts: number | unknown[] }> = {
  name: 'Cost',
  className: 'figure',
  cell: ({ attempts, ...task }) =>
    (Array.isArray(attempts) ? attempts.length : attempts) > 0 ? (
      <Cost of={task} />
    ) : (
      <span className="muted">none</span>
    ),
};

export const ADDED: TaskColumn = {
  name: 'Added',
  className: 'figure steady',
  cell: ({ created_at }) => <Ago at={created_at} />,
};
