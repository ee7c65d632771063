import type { Turn } from './decision.ts';

/** Writes one notice when a fleet-wide trouble begins, and closes it when the trouble ends. */
export function setAlarm(turn: Turn, subject: string, text: string | null): void {
  if (turn.peekLedger().alarms.includes(subject) === (text !== null)) return;
  const ledger = turn.ledger();
  if (text === null) {
    ledger.alarms = ledger.alarms.filter((alarm) => alarm !== subject);
    turn.settle({ subject, state: 'closed' });
  } else {
    ledger.alarms.push(subject);
    turn.notify({ kind: 'paused', subject, task: null, text });
  }
}
