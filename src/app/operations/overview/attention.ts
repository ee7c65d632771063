import type { Input } from '../../../contract/operations.ts';
import type { Attention, InboxItem } from '../../../contract/views.ts';
import type { NoticeKind } from '../../../core/notice.ts';
import { isEscalated } from '../../../core/task/phase.ts';
import { countTasks, oldestOpenNotices } from '../../../platform/store/browse.ts';
import { tasksOfRows } from '../../../platform/store/tasks.ts';
import type { Call } from '../call.ts';
import { repoNamed } from '../repos.ts';
import type { TaskRecords } from '../services.ts';
import { noticeView, viewer } from '../views.ts';
import { choicesOf } from './choices.ts';

/** The open notices with their evidence, split into those that need a decision and those that report success. */
export async function attention(services: TaskRecords, input: Input<'attention'>, call: Call): Promise<Attention> {
  const [{ limit }, repo] = [input, await repoNamed(services, call, input.repo)];
  return {
    decisions: await itemsOf(services, ['escalated', 'cancelled', 'paused', 'blocked', 'ready'], limit, repo),
    done: await itemsOf(services, ['done'], limit, repo),
    escalated_tasks: await countTasks(services.database, 'escalated', repo),
  };
}

async function itemsOf(
  services: TaskRecords,
  kinds: NoticeKind[],
  limit: number,
  repo?: string,
): Promise<Attention['done']> {
  const { rows, total } = await oldestOpenNotices(services.database, kinds, limit, repo);
  const tasks = await tasksOfRows(services.database, rows);
  const view = viewer(services);
  const oldest = rows.map((row): InboxItem => {
    const task = tasks.get(row.task_id);
    const followers = task && isEscalated(task) ? task.followers : [];
    return {
      notice: noticeView(row),
      task: task ? view(task) : null,
      choices: task ? choicesOf(task) : [],
      holds_up: followers.filter((id) => services.engine.fleet.tasks.get(id)?.phase.kind === 'waiting'),
    };
  });
  return { total, oldest };
}
