import { setAlarm } from './alarm.ts';
import type { Decision } from './decision.ts';
import { type Absence, subjects } from './notice.ts';
import type { Spec } from './task/task.ts';
import { duration } from './text/format.ts';

const WAIT_MS = { shortest: 2_000, longest: 60_000, beforeNotice: 20_000, inAll: 24 * 3_600_000 };

/** Returns when to try again, or null once the wait has been too long. */
export function waitOut(decision: Decision, waiter: { absence?: Absence }, spec: Spec, why: string): number | null {
  const subject = subjects.away(spec.remote ?? spec.checkout);
  const since = waiter.absence?.since ?? decision.now;
  const waited = decision.now - since;
  if (waited >= WAIT_MS.inAll) return null;
  waiter.absence = { subject, since, why };
  const next = `It goes on by itself when that is fixed, and escalates after ${duration(WAIT_MS.inAll)}.`;
  if (waited >= WAIT_MS.beforeNotice) setAlarm(decision, subject, `Work on ${spec.checkout} waits: ${why}\n${next}`);
  return decision.now + Math.min(Math.max(Math.round(waited / 4), WAIT_MS.shortest), WAIT_MS.longest);
}

/** A notice stays open for as long as anything waits. */
export function closeAwayNotices(decision: Decision): void {
  const { ledger, tasks, queues } = decision.fleet;
  for (const subject of ledger.alarms.filter((alarm) => alarm.startsWith(subjects.away('')))) {
    const isAwaited = [...tasks.values(), ...queues.values()].some(({ absence }) => absence?.subject === subject);
    if (!isAwaited) setAlarm(decision, subject, null);
  }
}
