import { mayBeAddedAgain, PIPED_PLAN } from '../../core/task/plan.ts';
import type { Task } from '../../core/task/task.ts';
import { digest } from '../system/files.ts';
import { readEntity, writeEntity } from './state.ts';
import type { Database } from './tables.ts';

/** All that stays of a plan's forgotten tasks, by their ids, so that their items are not done twice. */
export type ForgottenItems = Map<string, ForgottenItem>;

export interface ForgottenItem {
  promptHash: string;
  mayBeAddedAgain: boolean;
}

export async function forgottenItems(database: Database, plan: string): Promise<ForgottenItems> {
  return new Map(await readEntity<[string, ForgottenItem][]>(database, 'plan', digest(plan)));
}

export async function recordForgottenItems(database: Database, tasks: Task[]): Promise<void> {
  const plans = tasks.flatMap(({ spec: { plan } }) => (plan && !plan.startsWith(PIPED_PLAN) ? plan : []));
  for (const plan of new Set(plans)) {
    const items = await forgottenItems(database, plan);
    for (const task of tasks.filter(({ spec }) => spec.plan === plan))
      items.set(task.id, { promptHash: task.spec.promptHash, mayBeAddedAgain: mayBeAddedAgain(task) });
    await writeEntity(database, 'plan', digest(plan), [...items]);
  }
}
