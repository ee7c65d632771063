import type { Turn } from '../decision.ts';
import { subjects } from '../notice.ts';
import type { Payer } from '../task/task.ts';
import { liftPause } from './outage.ts';

export function pause(turn: Turn, agent: string | null): void {
  setHeld(turn, agent, true);
}

/** Releases a hold, and any pause too: the person says that its cause is gone. */
export function resume(turn: Turn, agent: string | null, payers: Record<string, Payer | null>): void {
  for (const [id, payer] of Object.entries(payers)) {
    const task = turn.peek(id);
    if (task && !task.slot && task.payer !== payer) turn.task(id).payer = payer;
  }
  setHeld(turn, agent, false);
  for (const name of agent === null ? turn.fleet.accounts.keys() : new Set([agent, turn.context.accountOf(agent)])) {
    turn.settle({ subject: subjects.agent(name), state: 'acked' });
    liftPause(turn, name);
  }
}

function setHeld(turn: Turn, agent: string | null, held: boolean): void {
  if (agent !== null) {
    turn.account(agent).held = held;
    return;
  }
  turn.ledger().held = held;
  for (const name of turn.fleet.accounts.keys()) turn.account(name).held = null;
}
