import type { Query } from '@tanstack/react-query';
import { openStream, type Shape, whileInSight } from './api.ts';
import { clock, connection } from './connection.ts';
import { queryClient } from './queries.ts';

const GAP_MS = 50;

const [outdated, refreshing] = [new Set<Query>(), new Set<Query>()];

/** Any number of changes cost one reading at a time, and the last reading begins after the last change. */
async function refresh(query: Query): Promise<void> {
  outdated.add(query);
  if (refreshing.has(query)) return;
  refreshing.add(query);
  const only = { queryKey: query.queryKey, exact: true };
  await queryClient.refetchQueries({ ...only, fetchStatus: 'fetching' }, { cancelRefetch: false });
  while (outdated.delete(query)) {
    await queryClient.invalidateQueries(only);
    await new Promise((resolve) => setTimeout(resolve, query.meta?.gapMs ?? GAP_MS));
  }
  refreshing.delete(query);
}

/** With no list, any task may have changed. */
function refreshAll(changed?: string[]): void {
  for (const query of queryClient.getQueryCache().getAll()) {
    const task = query.meta?.task;
    if (task === undefined || (changed?.includes(task) ?? true)) void refresh(query);
  }
}

/** Keeps what the page shows in step with the daemon. */
export function goLive(): void {
  let seen = '';
  whileInSight(() => {
    const stream = openStream('/events', seen);
    stream.addEventListener('open', () => {
      if (connection.value === 'lost') refreshAll();
      connection.set('live');
      clock.set(Date.now());
    });
    stream.addEventListener('error', ({ code }) => connection.set(code === 401 ? 'locked' : 'lost'));
    stream.addEventListener('reset', ({ lastEventId }) => {
      seen = lastEventId;
      refreshAll();
    });
    stream.addEventListener('change', ({ lastEventId, data }) => {
      seen = lastEventId;
      refreshAll((JSON.parse(data) as Shape<'Change'>).tasks.map(({ id }) => id));
    });
    return stream;
  });
}
