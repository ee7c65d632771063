import type { Fleet } from '../fleet.ts';
import type { Context } from '../rules.ts';
import { roleOf, slotOf } from '../task/phase.ts';
import type { Task } from '../task/task.ts';
import type { Pause } from './account.ts';
import { isOverDailyBudget, nextMidnight } from './spend.ts';

/** Why no new attempt may start, and until when. */
export interface Obstacle {
  cause: Pause['cause'] | 'manual' | 'budget' | 'low_disk';
  until: number | null;
  /** Nothing says that it ends at `until`. One attempt will try then. */
  isProbe?: boolean;
}

export function agentObstacle(fleet: Fleet, agent: string, context: Context): Obstacle | null {
  if (fleet.accounts.get(agent)?.held ?? fleet.ledger.held) return { cause: 'manual', until: null };
  const pause = fleet.accounts.get(context.accountOf(agent))?.pause;
  return pause ? { cause: pause.cause, until: pause.until, isProbe: pause.until !== null && !pause.stated } : null;
}

/** The agent that the task would start on now: its own or, while that is out of quota, a fallback that is not. */
export function chooseAgent(fleet: Fleet, task: Task, context: Context): string {
  const own = (roleOf(task) === 'reviewer' && task.gate.reviewer) || task.spec.agent;
  const tried = new Set<string>();
  for (let agent: string | undefined = own; agent && !tried.has(agent); ) {
    const obstacle = agentObstacle(fleet, agent, context);
    if (!obstacle || mayProbe(fleet, agent, context)) return agent;
    if (obstacle.cause !== 'usage_limit') break;
    tried.add(agent);
    agent = context.rules(task.spec).agents[agent]?.fallback;
  }
  return own;
}

export function mayProbe(fleet: Fleet, agent: string, context: Context): boolean {
  const until = agentObstacle(fleet, agent, context)?.until ?? null;
  if (until === null || until > context.now) return false;
  return ![...fleet.busy.values()].map(slotOf).some((slot) => slot?.probe && slot.agent === agent);
}

/** An obstacle that applies to the task on every agent. */
export function fleetObstacle(fleet: Fleet, task: Task, context: Context): Obstacle | null {
  if (context.lowDisk) return { cause: 'low_disk', until: null };
  const isOverBudget = task.payer === 'api_key' && isOverDailyBudget(fleet.ledger, context);
  return isOverBudget ? { cause: 'budget', until: nextMidnight(context) } : null;
}

export function taskObstacle(fleet: Fleet, task: Task, context: Context): Obstacle | null {
  return fleetObstacle(fleet, task, context) ?? agentObstacle(fleet, chooseAgent(fleet, task, context), context);
}
