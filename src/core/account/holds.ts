import type { Decision } from '../decision.ts';
import { subjects } from '../notice.ts';
import { slotOf } from '../task/phase.ts';
import type { Payer } from '../task/task.ts';
import { liftPause } from './outage.ts';

export function pause(decision: Decision, agent: string | null): void {
  setHeld(decision, agent, true);
}

/**
 * Ends a manual hold and any automatic pause, since the user says that the cause is gone. But a user who ends a hold
 * says nothing about a limit that ends by itself, so that stays.
 */
export function resume(decision: Decision, agent: string | null, payers: Record<string, Payer | null>): void {
  for (const [id, payer] of Object.entries(payers)) {
    const task = decision.peek(id);
    if (task && !slotOf(task) && task.payer !== payer) decision.task(id).payer = payer;
  }
  const { accounts, ledger } = decision.fleet;
  const wasHeld =
    agent === null
      ? ledger.held || [...accounts.values()].some(({ held }) => held)
      : (accounts.get(agent)?.held ?? ledger.held);
  setHeld(decision, agent, false);
  for (const name of agent === null
    ? decision.fleet.accounts.keys()
    : new Set([agent, decision.context.accountOf(agent)])) {
    if (wasHeld && decision.peekAccount(name).pause?.until) continue;
    decision.settle({ subject: subjects.agent(name), state: 'acked' });
    liftPause(decision, name);
    delete decision.account(name).paysUntil;
  }
}

function setHeld(decision: Decision, agent: string | null, held: boolean): void {
  if (agent !== null) {
    decision.account(agent).held = held;
    return;
  }
  decision.ledger().held = held;
  for (const name of decision.fleet.accounts.keys()) decision.account(name).held = null;
}
