import type { Decision } from './decision.ts';

/** Writes one notice when a fleet-wide trouble begins, and closes it when the trouble ends. */
export function setAlarm(decision: Decision, subject: string, text: string | null): void {
  if (decision.peekLedger().alarms.includes(subject) === (text !== null)) return;
  const ledger = decision.ledger();
  if (text === null) {
    ledger.alarms = ledger.alarms.filter((alarm) => alarm !== subject);
    decision.settle({ subject, state: 'closed' });
  } else {
    ledger.alarms.push(subject);
    decision.notify({ kind: 'paused', subject, task: null, text });
  }
}
