import type { ListPage, ListParams } from '../service/look.ts';
import type { TaskRow, TaskView } from '../service/views.ts';
import type { Client } from './client.ts';

type Listing<View> = { tasks: View[]; more: boolean };

/** Gathers the pages of a listing, oldest task first. */
async function gather<View>(client: Client, method: 'list' | 'listRows', params: ListParams): Promise<Listing<View>> {
  const found = new Map<number, View>();
  const onItem = (page: ListPage<View>): void => {
    for (const { seq, view } of page) found.set(seq, view);
  };
  const { more } = await client.call(method, params, { onItem });
  return { tasks: [...found].sort(([a], [b]) => a - b).map(([, view]) => view), more };
}

export function listTasks(client: Client, params: ListParams): Promise<Listing<TaskView>> {
  return gather(client, 'list', params);
}

export function listRows(client: Client, params: ListParams): Promise<Listing<TaskRow>> {
  return gather(client, 'listRows', params);
}
