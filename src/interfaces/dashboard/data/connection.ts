import { Signal } from './signal.ts';

type State = 'connecting' | 'live' | 'lost' | 'locked';

/** `locked`: the page has no valid token. Only a new link, which reloads the page, ends that. */
export const connection = new Signal<State>('connecting');

export function setConnection(state: State): void {
  if (connection.value !== 'locked' && connection.value !== state) connection.set(state);
}

/** Runs only while the daemon is heard from, so that old data does not make agents look silent. */
export const clock = new Signal(Date.now());
setInterval(() => connection.value === 'live' && !document.hidden && clock.set(Date.now()), 1_000);
