import {
  agentObstacle,
  betterProbe,
  chooseAgent,
  fleetObstacle,
  mayProbe,
  mayTryAtOnce,
} from './account/availability.ts';
import { liftPause } from './account/outage.ts';
import { isOutsideBudgets, isOverDailyBudget, isPaidByUse, nextMidnight } from './account/spend.ts';
import { setAlarm } from './alarm.ts';
import { closeAwayNotices } from './away.ts';
import { Capacity } from './capacity.ts';
import type { Decision } from './decision.ts';
import type { Fleet } from './fleet.ts';
import { adoptNotes } from './forge/issues.ts';
import { isGone } from './hosts/host.ts';
import { endOfFirstLook, mayTake } from './hosts/placement.ts';
import { rescue } from './hosts/rescue.ts';
import { subjects } from './notice.ts';
import { evict } from './pool/leases.ts';
import type { Context } from './rules.ts';
import { stopAgent } from './task/attempt.ts';
import { jobOf } from './task/phase.ts';
import { occupy } from './task/start.ts';
import { runningAttempt, type Task } from './task/task.ts';
import { dailyBudgetNotice, lowDiskNotice } from './text/notices.ts';

/** Follows every other event, and is repeated until it changes nothing. */
export function dispatch(decision: Decision): void {
  const { lowDisk, host } = decision.context;
  if (isGone(decision.fleet, host) || liftExpiredPauses(decision) || rescue(decision)) return;
  enforceDailyBudget(decision);
  closeAwayNotices(decision);
  adoptNotes(decision);
  if (lowDisk) evict(decision, () => true);
  setAlarm(decision, subjects.disk(host), lowDisk && lowDiskNotice(host ? `on ${host}, ${lowDisk}` : lowDisk));
  fillSlots(decision);
}

/** When a tick is next due though nothing happens. */
export function nextTick(fleet: Fleet, context: Context): number | null {
  const times = [...fleet.accounts.values()].flatMap((account) => account.pause?.until ?? []);
  if (isOverDailyBudget(fleet.ledger, context)) times.push(nextMidnight(context));
  times.push(...endOfFirstLook(fleet, context.now));
  const ahead = times.filter((time) => time > context.now);
  return ahead.length > 0 ? Math.min(...ahead) : null;
}

function liftExpiredPauses(decision: Decision): boolean {
  const expired = [...decision.fleet.accounts.values()].filter(
    ({ pause }) => pause?.stated && pause.until !== null && pause.until <= decision.now,
  );
  for (const account of expired) liftPause(decision, account.name);
  return expired.length > 0;
}

function enforceDailyBudget(decision: Decision): void {
  const { fleet, context } = decision;
  if (!isOverDailyBudget(fleet.ledger, context)) {
    setAlarm(decision, subjects.budget, null);
    return;
  }
  const spenders = [...fleet.busy.values()].filter((task) => {
    const attempt = runningAttempt(task);
    return attempt && isPaidByUse(attempt.payer) && !isOutsideBudgets(task, attempt.agent, context);
  });
  const evidence = `daily_budget_usd ($${context.dailyBudgetUsd}) has been spent today`;
  for (const { id } of spenders.filter((task) => !jobOf(task)?.stop))
    stopAgent(decision.task(id), { cause: 'budget', evidence, blameless: true });
  if (spenders.length > 0 || fleet.line.some((task) => fleetObstacle(fleet, task, context)?.cause === 'budget')) {
    setAlarm(decision, subjects.budget, dailyBudgetNotice(context.dailyBudgetUsd));
  }
}

function fillSlots(decision: Decision): void {
  const { fleet, context } = decision;
  const capacity = new Capacity(fleet, context);
  const start = (id: string, agent: string, probe: boolean): void => {
    const task = decision.task(id);
    occupy(decision, task, agent, probe);
    capacity.take(task);
  };

  const probes = new Map<string, Task>();
  for (const task of fleet.line) {
    if (capacity.isFull()) break;
    const agent = chooseAgent(fleet, task, context);
    if (fleetObstacle(fleet, task, context) || !capacity.admits(task, agent)) continue;
    if (!mayTake(fleet, task, agent, context)) continue;
    if (!agentObstacle(fleet, agent, context)) start(task.id, agent, false);
    else if (mayTryAtOnce(fleet, task, agent, context)) start(task.id, agent, true);
    else if (mayProbe(fleet, agent, context)) {
      const pause = fleet.accounts.get(context.accountOf(agent))?.pause;
      probes.set(agent, betterProbe(pause ?? {}, probes.get(agent) ?? task, task));
    }
  }
  for (const [agent, task] of probes) if (capacity.admits(task, agent)) start(task.id, agent, true);
}
