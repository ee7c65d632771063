import type { Decision } from '../decision.ts';
import type { JobResult, QueueJob } from '../jobs.ts';
import type { TaskJob } from '../task/phase.ts';
import type { Task } from '../task/task.ts';
import type { IdleWorkspace, Lease } from './state.ts';

/** However many repositories there are. */
const MOST_IDLE = 32;

/** Takes the idle workspace that suits the task best, or names a new one. `usedBefore` is the one to prefer. */
export function lease(decision: Decision, { spec, gate }: Task, host: string | undefined, usedBefore?: string): Lease {
  const { pool } = decision.ledger();
  const place = `${host} ${spec.remote ?? spec.gitDir} ${spec.home}`;
  const recipe = JSON.stringify([gate.setup, gate.copy, gate.environment]);
  const candidates = pool.idle.filter((idle) => idle.place === place);
  const best =
    candidates.find(({ name }) => name === usedBefore) ??
    candidates.findLast((idle) => idle.recipe === recipe) ??
    candidates.at(-1);
  pool.idle = pool.idle.filter((idle) => idle !== best);
  return { name: best?.name ?? `warm+${++pool.made}`, place, recipe };
}

/** Ends a lease. `bytes` is the size of the workspace if it was left in the pool. */
export function giveBack(decision: Decision, { name, place, recipe }: Lease, bytes: number | undefined): void {
  if (bytes === undefined) return;
  const { host, concurrency, poolBytes } = decision.context;
  const { pool } = decision.ledger();
  pool.idle.push({ name, place, recipe, host, bytes, since: decision.now });

  const kept: IdleWorkspace[] = [];
  let room = poolBytes;
  for (const idle of pool.idle.filter((each) => each.host === host).toReversed()) {
    // One more than the tasks that can run, for the merge queue or a run on the base.
    const isSurplus = kept.filter((each) => each.place === idle.place).length > concurrency;
    if (isSurplus || idle.bytes > room || kept.length === MOST_IDLE) continue;
    kept.push(idle);
    room -= idle.bytes;
  }
  evict(decision, (idle) => !kept.includes(idle));
}

/** A job that has failed keeps its lease, since it is done again. */
export function endLeaseOf(decision: Decision, job: TaskJob | QueueJob, result: JobResult): void {
  if ('lease' in job && job.lease && 'pooledBytes' in result) giveBack(decision, job.lease, result.pooledBytes);
}

/** Gives up idle workspaces of the deciding host. */
export function evict(decision: Decision, isUnwanted: (idle: IdleWorkspace) => boolean): void {
  const isEvicted = (idle: IdleWorkspace): boolean => idle.host === decision.context.host && isUnwanted(idle);
  const names = decision
    .peekLedger()
    .pool.idle.filter(isEvicted)
    .map(({ name }) => name);
  if (names.length === 0) return;
  const { pool } = decision.ledger();
  pool.idle = pool.idle.filter(({ name }) => !names.includes(name));
  decision.evict(names);
}
