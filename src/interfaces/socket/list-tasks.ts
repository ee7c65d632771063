import type { ListPage } from '../../app/operations/list.ts';
import type { TaskRow } from '../../app/operations/views.ts';
import type { Input, Output } from '../../contract/operations.ts';
import type { TaskView } from '../../contract/views.ts';
import type { Client } from './client.ts';

interface Views {
  list: TaskView;
  listRows: TaskRow;
}

/** Hands on the tasks page by page, oldest first. After a new daemon has taken over, it goes on from the last one. */
export function listTasks<Name extends keyof Views>(
  client: Client,
  method: Name,
  filter: Input<'list'>,
  onTasks: (tasks: Views[Name][]) => unknown,
): Promise<Output<'list'>> {
  const params = { ...filter };
  return client.call<keyof Views, ListPage<Views[Name]>>(method, params, {
    onItem(page) {
      params.after = page.at(-1)?.seq ?? params.after;
      return onTasks(page.map(({ view }) => view));
    },
  });
}
