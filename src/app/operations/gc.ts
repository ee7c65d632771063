import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Input, Output } from '../../contract/operations.ts';
import { branchOf } from '../../core/ids.ts';
import { queueKey } from '../../core/merge/state.ts';
import { isEscalated } from '../../core/task/phase.ts';
import { gitDirOf, mergedCommit, type Task } from '../../core/task/task.ts';
import { dropBranch, readBranches, squashedRef } from '../../execution/workspace/branch/branch.ts';
import { sweepPool } from '../../execution/workspace/worktree/pool.ts';
import { branchRef, Git } from '../../platform/git/git.ts';
import { branchesMergedInto } from '../../platform/git/repository.ts';
import { recordForgottenItems } from '../../platform/store/forgotten-items.ts';
import { deleteTasks, expiredTasks, findTasks, namesHost } from '../../platform/store/tasks.ts';
import { remove, sizeOf } from '../../platform/system/files.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { VAULT_LOCK } from './admission.ts';
import { isHome } from './call.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';

const PAGE = 500;
/** A younger file in the trash may still be in use. */
const TRASH_GRACE_MS = 600_000;
const LONGEST_IDLE_MS = 86_400_000;
const LARGEST_DAEMON_LOG = 10 * 1024 * 1024;

type Collected = Output<'gc'>;

export async function gc(
  services: TaskRecords & Environments & Uses<'audit' | 'clock' | 'hosts' | 'logs' | 'sessions' | 'store'>,
  { olderThan }: Input<'gc'>,
): Promise<Collected> {
  await services.engine.submit({ type: 'evict', idleSince: services.clock.now() });
  return collectGarbage(services, olderThan ?? null);
}

/** Forgets old tasks that are done or cancelled, and acknowledged. It takes no worktree and no unmerged branch. */
export async function collectGarbage(
  services: TaskRecords & Environments & Uses<'audit' | 'clock' | 'hosts' | 'logs' | 'sessions' | 'store'>,
  olderThan: number | null,
): Promise<Collected> {
  const { database, home, logs, engine, settings } = services;
  const cutoff = services.clock.now() - (olderThan ?? settings.current(null).retention);
  const collected: Collected = { tasks: 0, branches: 0, kept: [] };
  const merged: MergedBranches = new Map();
  for (let last: Task | undefined; ; ) {
    const page = await expiredTasks(database, cutoff, last, PAGE);
    if (page.length === 0) break;
    last = page.at(-1);
    // SQLite answers without a wait, so nothing else would get a turn.
    await nextTurn();
    collected.kept.push(...page.filter(({ worktree }) => worktree !== null).map(({ id }) => id));
    const doomed = await engine.exclusively(async (transaction) => {
      const settled = page.filter(({ id, worktree }) => worktree === null && !engine.fleet.tasks.has(id));
      await recordForgottenItems(transaction, settled);
      await deleteTasks(
        transaction,
        settled.map(({ id }) => id),
        cutoff,
      );
      return settled;
    });
    collected.tasks += doomed.length;
    await logs.remove(doomed.map(({ id }) => id));
    const here = doomed.filter((task) => isHome(services, task));
    await dropSquashedRefs(services, here);
    for (const task of here) {
      if (await dropIfMergedByHand(services, task, merged).catch(() => false)) collected.branches += 1;
    }
  }
  await forgetGoneHosts(services, cutoff);
  await engine.submit({ type: 'evict', idleSince: services.clock.now() - LONGEST_IDLE_MS });
  sweepPool(home, engine.fleet);
  await services.audit.forget(cutoff);
  await services.sessions.forget(cutoff);
  await services.store.compact();
  await removeOlder(home.cache, cutoff);
  await removeOlder(home.trash, services.clock.now() - TRASH_GRACE_MS);
  await exclusively(VAULT_LOCK, () => forgetStraySecrets(services));
  if (sizeOf(home.daemonLog) > LARGEST_DAEMON_LOG) truncateSync(home.daemonLog);
  return collected;
}

async function dropSquashedRefs({ home }: Uses<'home'>, tasks: Task[]): Promise<void> {
  const squashed = tasks.filter((task) => (task.gate.landing || task.pull) && mergedCommit(task));
  for (const gitDir of new Set(squashed.map(gitDirOf))) {
    const orders = squashed.filter((task) => gitDirOf(task) === gitDir).map(({ id }) => `delete ${squashedRef(id)}\n`);
    // The repository may have gone.
    await Git.of(home, gitDir, process.env)
      .attempt(['update-ref', '--stdin'], orders.join(''))
      .catch(() => {});
  }
}

/** By repository and target. Asking git about each task would take a process for each. */
type MergedBranches = Map<string, Set<string>>;

async function dropIfMergedByHand({ home }: Uses<'home'>, task: Task, merged: MergedBranches): Promise<boolean> {
  const { id, spec, work } = task;
  const wasCarried = task.merged !== null && 'keepsBranch' in task.merged;
  if (!work?.commit || spec.target === null || (mergedCommit(task) && !wasCarried)) return false;
  const [gitDir, target, key] = [gitDirOf(task), branchRef(spec.target), queueKey(task)];
  const repository = (): Git => Git.of(home, gitDir, process.env);
  if (wasCarried) return dropBranch(repository(), (await readBranches(repository(), task)).branch, work.commit);
  if (!merged.has(key)) merged.set(key, await branchesMergedInto(repository(), target));
  if (!merged.get(key)?.has(branchRef(branchOf(id)))) return false;
  const { branch } = await readBranches(repository(), task);
  return (await repository().isAncestor(work.commit, target)) && dropBranch(repository(), branch, work.commit);
}

async function forgetGoneHosts({ engine, database }: TaskRecords, cutoff: number): Promise<void> {
  for (const { name, isGone, joinedAt, goneAt = joinedAt } of [...engine.fleet.hosts.values()]) {
    if (isGone && goneAt <= cutoff && !(await namesHost(database, name)))
      await engine.submit({ type: 'host', host: name, news: { kind: 'forget' } });
  }
}

async function removeOlder(dir: string, cutoff: number): Promise<void> {
  for (const path of readdirSync(dir).map((name) => join(dir, name))) {
    if ((statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity) < cutoff) await remove(path);
  }
}

/** A crash can come between a change in the database and the vault's following it. */
export async function forgetStraySecrets({ vault, database, engine }: TaskRecords & Uses<'vault'>): Promise<void> {
  const notLive = vault.tasks().filter((id) => !engine.fleet.tasks.has(id));
  const escalated = new Set((await findTasks(database, notLive)).filter(isEscalated).map(({ id }) => id));
  for (const id of notLive) if (!escalated.has(id)) vault.forget(id);
}
