import type { ListPage, ListParams } from '../service/look.ts';
import type { TaskView } from '../service/views.ts';
import type { Client } from './client.ts';

/** Gathers the pages of a listing, oldest task first. */
export async function listTasks(client: Client, params: ListParams): Promise<{ tasks: TaskView[]; more: boolean }> {
  const found = new Map<number, TaskView>();
  const onItem = (page: ListPage): void => {
    for (const { seq, view } of page) found.set(seq, view);
  };
  const { more } = await client.call('list', params, { onItem });
  return { tasks: [...found].sort(([a], [b]) => a - b).map(([, view]) => view), more };
}
