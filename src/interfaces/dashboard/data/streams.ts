import { EventSource } from 'eventsource';
import { authorization } from './token.ts';

/** A browser has six connections to the daemon for all of its windows. Streams may keep three of them. */
const LOCKS = ['stream 1', 'stream 2', 'stream 3'];
/** Further streams connect only briefly and repeatedly, resuming from their last event. */
const TURN = { openMs: 500, restMs: 1_000 };

/** The browser's own EventSource cannot send a token. */
export function openStream(path: string, after = ''): EventSource {
  return new EventSource(`/api${path}`, {
    fetch: (url, init) =>
      fetch(url, {
        ...init,
        headers: { ...(after && { 'Last-Event-ID': after }), ...init.headers, ...authorization() },
      }),
  });
}

async function follow(open: () => EventSource, ended: AbortSignal): Promise<void> {
  const hold = async (until: AbortSignal): Promise<void> => {
    if (until.aborted) return;
    const stream = open();
    await new Promise((resolve) => until.addEventListener('abort', resolve));
    stream.close();
  };
  while (!ended.aborted) {
    for (const name of LOCKS) await navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && hold(ended));
    await hold(AbortSignal.any([ended, AbortSignal.timeout(TURN.openMs)]));
    await new Promise((resolve) => setTimeout(resolve, TURN.restMs));
  }
}

/** Keeps the stream open only while the tab is visible. Returns the function that ends it. */
export function whileVisible(open: () => EventSource): () => void {
  let visibility = new AbortController();
  const onChange = (): void => {
    visibility.abort();
    visibility = new AbortController();
    if (!document.hidden) void follow(open, visibility.signal);
  };
  onChange();
  document.addEventListener('visibilitychange', onChange);
  return () => {
    document.removeEventListener('visibilitychange', onChange);
    visibility.abort();
  };
}
