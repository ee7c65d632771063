import { newObservation, observeAll } from '../../src/core/watchdog/observation.ts';
import type { Adapter } from '../../src/execution/agents/adapter.ts';
import { postMortem } from '../../src/execution/agents/faults/post-mortem.ts';

const ENDED_AT = Date.parse('2030-03-04T10:00:00Z');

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
