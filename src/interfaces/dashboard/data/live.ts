import type { Query } from '@tanstack/react-query';
import type { ChangeView } from '../../../contract/views.ts';
import { clock, connection, setConnection } from './connection.ts';
import { queryClient } from './queries.ts';
import { openStream, whileVisible } from './streams.ts';

const GAP_MS = 50;
/** The daemon sends an event every five seconds, so this much silence means that it is frozen. */
const SILENCE_MS = 12_000;

const [outdated, refreshing] = [new Set<Query>(), new Set<Query>()];

/** Refetches one request at a time, and makes sure that the last request starts after the last change. */
async function refresh(query: Query): Promise<void> {
  outdated.add(query);
  if (refreshing.has(query)) return;
  refreshing.add(query);
  const only = { queryKey: query.queryKey, exact: true };
  await queryClient.refetchQueries({ ...only, fetchStatus: 'fetching' }, { cancelRefetch: false });
  while (outdated.delete(query)) {
    const start = Date.now();
    await queryClient.invalidateQueries(only);
    // Pause as long as the request took, so that a page cannot keep the daemon busy.
    const rest = Math.max(query.meta?.gapMs ?? GAP_MS, Date.now() - start);
    await new Promise((resolve) => setTimeout(resolve, rest));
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

function onSilence(since: number): void {
  if (document.hidden) return;
  clock.set(since);
  setConnection('lost');
}

/** Keeps what the page shows in step with the daemon. */
export function goLive(): void {
  let [seen, silence] = ['', 0];
  const onSign = ({ lastEventId }: MessageEvent): void => {
    seen = lastEventId || seen;
    if (connection.value === 'lost') refreshAll();
    if (connection.value !== 'live') clock.set(Date.now());
    setConnection('live');
    clearTimeout(silence);
    silence = window.setTimeout(onSilence, SILENCE_MS, Date.now());
  };
  document.addEventListener('visibilitychange', () => {
    clearTimeout(silence);
    if (document.hidden || connection.value === 'lost') return;
    // A hidden tab hears nothing, so its data is as old as its clock until the daemon speaks.
    setConnection('connecting');
    silence = window.setTimeout(onSilence, SILENCE_MS, clock.value);
  });
  whileVisible(() => {
    const stream = openStream('/events', seen);
    for (const name of ['alive', 'reset', 'change']) stream.addEventListener(name, onSign);
    stream.addEventListener('error', ({ code }) => setConnection(code === 401 ? 'locked' : 'lost'));
    stream.addEventListener('reset', () => refreshAll());
    stream.addEventListener('change', ({ data }) =>
      refreshAll((JSON.parse(data) as ChangeView).tasks.map(({ id }) => id)),
    );
    return stream;
  });
}
