import type { ListPage } from '../../app/operations/look.ts';
import type { TaskRow } from '../../app/operations/views.ts';
import type { Input } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import type { Client } from './client.ts';

type Listing<View> = { tasks: View[]; more: boolean };

/** A task that changes state while it is listed can be on two pages. The later one counts. */
export function oldestFirst<View>(pages: ListPage<View>[]): View[] {
  const found = new Map(pages.flat().map(({ seq, view }) => [seq, view]));
  return [...found].sort(([a], [b]) => a - b).map(([, view]) => view);
}

async function gather<View>(
  client: Client,
  method: 'list' | 'listRows',
  params: Input<'list'>,
): Promise<Listing<View>> {
  const pages: ListPage<View>[] = [];
  const { more } = await client.call(method, params, { onItem: (page: ListPage<View>) => pages.push(page) });
  return { tasks: oldestFirst(pages), more };
}

export function listTasks(client: Client, params: Input<'list'>): Promise<Listing<TaskView>> {
  return gather(client, 'list', params);
}

export function listRows(client: Client, params: Input<'list'>): Promise<Listing<TaskRow>> {
  return gather(client, 'listRows', params);
}
