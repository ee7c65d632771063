import { inheritance } from '../../core/hosts/lineage.ts';
import type { Integration, Landed } from '../../core/jobs.ts';
import { isSameGate } from '../../core/task/checks.ts';
import type { Task } from '../../core/task/task.ts';
import { readCommits } from '../../platform/git/copies.ts';
import type { Git } from '../../platform/git/git.ts';
import { type Incoming, Merger } from '../../platform/git/merge.ts';
import { heldOf, lostFromTarget, targetTip } from '../../platform/git/target.ts';
import { rereadGate } from '../gate/reread.ts';
import { commitHooks } from '../landing/hooks.ts';
import type { Added } from '../landing/squash.ts';
import { Squasher } from '../landing/squash.ts';
import { placeOf, removedUnder } from '../workspace/branch/take-in.ts';
import type { JobContext } from './context.ts';

/** Holds the queue's merge commit, so that the user's `git gc` does not take it while it is checked. */
export function candidateRef(queue: string): string {
  return `refs/heeler/${queue}`;
}

/** Merges a batch onto the target's tip, as a commit that no branch holds yet. */
export async function integrate(
  context: JobContext,
  repository: Git,
  name: string,
  batch: Task[],
): Promise<Integration> {
  const first = context.task;
  const merger = new Merger(context.resources.home, repository, first.spec.checkout);
  const tip = await targetTip(repository, first);
  const firstOrder = Math.min(...batch.map(({ mergeOrderedAt }) => mergeOrderedAt));
  const [lost, regated, hooked] = await Promise.all([
    lostFromTarget(repository, first, tip, firstOrder),
    changedGates(context, repository, batch, tip),
    awaitingHooks(repository, batch),
  ]);
  const current = batch.filter(({ id }) => regated.every((other) => other.task !== id));
  const unjudged = current.filter((task) => hooked.includes(task)).map(({ id }) => id);
  const squasher = new Squasher(repository, merger, context.resources.database);
  const conflicts: Integration['conflicts'] = [];
  const [undone, landed]: [string[], Landed[]] = [[], []];
  const removed = new Map<string, string[]>();
  let head = tip;
  for (const task of current.filter(({ id }) => !unjudged.includes(id))) {
    const { id, spec, parents, followers, gate } = task;
    const placed = placeOf(task);
    // Most tasks of a batch began at one commit. A chain's may share work with one that has just been squashed.
    const isChained = parents.length + followers.length > 0;
    const foundation = isChained ? id : `${placed.origin.tip}`;
    const onto = isChained && gate.landing ? head : tip;
    const without = removed.get(foundation) ?? (await removedUnder(repository, task, placed, onto));
    removed.set(foundation, without);
    const incoming = { commit: placed.commit, message: `Merge ${id}: ${spec.title}`, without, copyOnto: tip };
    if (lost.size > 0 && (await isUndone(repository, merger, task, tip, incoming))) {
      undone.push(id);
      continue;
    }
    const added = await (gate.landing ? squasher.squash(head, task, without) : mergeWhole(merger, head, id, incoming));
    if (added.conflicts.length > 0) conflicts.push({ task: id, files: added.conflicts.slice(0, 100) });
    landed.push(...added.landed);
    head = added.landed.at(-1)?.to ?? head;
  }

  const carried = await inheritedUnder(repository, batch, head, tip);
  const integrated = {
    kind: 'integrated',
    tip,
    commit: head,
    conflicts,
    undone,
    regated,
    unjudged,
    carried,
    landed,
  } as const;
  const own = batch.filter(({ work }) => work?.commit === head);
  if (own.length > 0) return { ...integrated, sameTree: own.map(({ id }) => id) };
  const [[tree, ...trees]] = await Promise.all([
    repository.resolve([head, ...batch.map(({ work }) => work?.commit)].map((commit) => `${commit}^{tree}`)),
    repository.run(['update-ref', candidateRef(name), head]),
  ]);
  const sameTree = batch.filter((_, index) => trees[index] === tree).map(({ id }) => id);
  return { ...integrated, sameTree };
}

async function mergeWhole(merger: Merger, from: string, task: string, incoming: Incoming): Promise<Added> {
  const { commit: to, conflict } = await merger.merge(from, incoming);
  return { landed: to === from ? [] : [{ task, from, to }], conflicts: conflict?.files ?? [] };
}

async function awaitingHooks(repository: Git, batch: Task[]): Promise<Task[]> {
  const due = batch.filter(
    ({ gate, work, judgedByHooks }) => gate.landing?.hooks && judgedByHooks?.commit !== work?.commit,
  );
  return due[0] && (await commitHooks(repository, due[0].spec.checkout)).hooks.length > 0 ? due : [];
}

/** A check that has reached the target since a task was added binds that task too. */
async function changedGates(
  context: JobContext,
  repository: Git,
  batch: Task[],
  tip: string,
): Promise<Integration['regated']> {
  const files = [...new Set(['heeler.toml', ...batch.flatMap(({ gate }) => Object.keys(gate.sources))])];
  const blobs = await repository.resolve(files.map((file) => `${tip}:${file}`));
  const { resources, callerEnv: env, mask } = context;
  const changed: Integration['regated'] = [];
  // Work that travels may be on a host that has neither the checkout nor the settings that its gate came from.
  for (const task of batch.filter(({ spec }) => !spec.remote)) {
    if (files.every((file, index) => (task.gate.sources[file] ?? null) === blobs[index])) continue;
    const gate = await rereadGate(task, { ...resources, env, mask });
    if (gate.checks.length > 0 && !isSameGate(gate, task.gate)) changed.push({ task: task.id, gate });
  }
  return changed;
}

/** Whether the merge would bring back some of the task's own work, which the user has removed since ordering it. */
async function isUndone(
  repository: Git,
  merger: Merger,
  task: Task,
  tip: string,
  { commit, without }: Incoming,
): Promise<boolean> {
  const lost = await lostFromTarget(repository, task, tip, task.mergeOrderedAt);
  const held = await heldOf(repository, lost, commit, tip);
  if (held.length === 0) return false;
  // A rebase of the target loses commits too, but keeps their changes.
  const whole = await merger.mergeTrees(tip, commit, without);
  const rest = await merger.mergeTrees(tip, commit, [...without, ...held]);
  return whole.stages.length === 0 && whole.tree !== rest.tree;
}

/** The commits of other tasks that reach the target with this batch. */
async function inheritedUnder(repository: Git, batch: Task[], head: string, tip: string): Promise<string[]> {
  const inherited = batch.flatMap(({ spec, parents }) => inheritance(spec, parents)).map(({ commit }) => commit);
  const commits = inherited.length > 0 ? await readCommits(repository, [head], [tip]) : [];
  const arriving = new Set(commits.flatMap(({ id, original, squashed }) => [id, original, ...squashed]));
  return inherited.filter((commit) => arriving.has(commit));
}
