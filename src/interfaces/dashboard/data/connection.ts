import { Signal } from './signal.ts';

/** `locked`: the page has no valid token. */
export const connection = new Signal<'connecting' | 'live' | 'lost' | 'locked'>('connecting');

/** Stops while the daemon is unreachable, so that old data does not make agents look silent. */
export const clock = new Signal(Date.now());
setInterval(() => connection.value !== 'lost' && !document.hidden && clock.set(Date.now()), 1_000);
