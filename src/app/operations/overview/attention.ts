import type { NoticeKind } from '../../../core/notice.ts';
import { isEscalated } from '../../../core/task/phase.ts';
import { countTasks, oldestOpenNotices } from '../../../platform/store/browse.ts';
import { findTasks } from '../../../platform/store/tasks.ts';
import type { Daemon } from '../call.ts';
import { type NoticeView, noticeView, type TaskView } from '../views.ts';
import { viewer } from './brief.ts';
import { type Choice, choicesOf } from './choices.ts';

export interface InboxItem {
  notice: NoticeView;
  task: TaskView | null;
  choices: Choice[];
  /** The tasks that cannot start until this one is done. */
  holds_up: string[];
}

interface InboxItems {
  total: number;
  oldest: InboxItem[];
}

export interface Attention {
  decisions: InboxItems;
  done: InboxItems;
  /** Acknowledged or not. */
  escalated_tasks: number;
}

/** The open notices with their evidence: those that need a decision apart from those that report a success. */
export async function attention(daemon: Daemon, { limit }: { limit: number }): Promise<Attention> {
  return {
    decisions: await itemsOf(daemon, ['escalated', 'paused', 'blocked'], limit),
    done: await itemsOf(daemon, ['done'], limit),
    escalated_tasks: await countTasks(daemon.database, 'escalated'),
  };
}

async function itemsOf(daemon: Daemon, kinds: NoticeKind[], limit: number): Promise<InboxItems> {
  const { rows, total } = await oldestOpenNotices(daemon.database, kinds, limit);
  const tasks = await findTasks(
    daemon.database,
    rows.flatMap(({ task_id }) => task_id ?? []),
  );
  const view = viewer(daemon);
  const oldest = rows.map((row): InboxItem => {
    const task = tasks.find(({ id }) => id === row.task_id);
    const followers = task && isEscalated(task) ? task.followers : [];
    return {
      notice: noticeView(row),
      task: task ? view(task) : null,
      choices: task ? choicesOf(task) : [],
      holds_up: followers.filter((id) => daemon.engine.fleet.tasks.get(id)?.phase.kind === 'waiting'),
    };
  });
  return { total, oldest };
}
