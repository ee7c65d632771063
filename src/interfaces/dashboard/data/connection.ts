import { Signal } from './signal.ts';

/** `locked`: the page has no token that the daemon takes. */
export const connection = new Signal<'connecting' | 'live' | 'lost' | 'locked'>('connecting');

/** It stands still while the daemon is away, so that old news does not pass for an agent's silence. */
export const clock = new Signal(Date.now());
setInterval(() => connection.value !== 'lost' && !document.hidden && clock.set(Date.now()), 1_000);
