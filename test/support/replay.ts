import type { Adapter } from '../../src/agents/adapter.ts';
import { postMortem } from '../../src/agents/faults/post-mortem.ts';
import { newObservation, observeAll } from '../../src/core/watchdog/observation.ts';

export const ENDED_AT = Date.parse('2030-03-04T10:00:00Z');

/** What heeler makes of a run that printed these events and this standard error, and then exited so. */
export async function replay(adapter: Adapter, events: object[], { exit = 0, stderr = '', TZ = 'UTC' } = {}) {
  const [reader, seen] = [adapter.reader(), newObservation()];
  const signals = [
    ...events.flatMap((event) => reader.read(JSON.stringify(event), 'out')),
    ...(stderr ? reader.read(stderr, 'err') : []),
  ];
  const calls = observeAll(seen, signals);
  const outcome = { exit, seen, stopped: null, ranMs: 0, lastOutputMs: 0, endedAt: ENDED_AT, survivors: [] };
  return { signals, seen, calls, death: await postMortem(adapter, outcome, { TZ }, 't') };
}
