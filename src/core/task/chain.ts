import type { Decision } from '../decision.ts';
import { BadInput } from '../errors.ts';
import type { Fleet } from '../fleet.ts';
import type { Beneath } from '../forge/pull.ts';
import { inheritance } from '../hosts/lineage.ts';
import { branchOf } from '../ids.ts';
import { clip } from '../text/format.ts';
import type { Check } from './checks.ts';
import { distinct } from './checks.ts';
import type { Ending } from './phase.ts';
import { endingOf, stateOf } from './phase.ts';
import { requeue } from './steps.ts';
import type { Inspector } from './task.ts';
import { commitOf, mergedCommit, type ParentResult, type Task } from './task.ts';

const SUMMARY_CHARACTERS = 4_000;

export function follow(decision: Decision, task: Task, parentIds: string[]): void {
  for (const id of parentIds) {
    const parent = decision.task(id);
    if (stateOf(parent) === 'cancelled') throw new BadInput(`${task.id} cannot follow ${id}, which was cancelled`);
    parent.followers.push(task.id);
    task.parents.push({ id, result: hasResult(parent) ? handOn(parent) : null });
  }
  requeue(task);
}

/** A follower need not wait for the review of a pull request: its own is stacked on that one. */
function hasResult(parent: Task): boolean {
  return stateOf(parent) === 'done' || stateOf(parent) === 'in_review';
}

/** The tasks that cannot start until this one is done. */
export function waitingOn(decision: Decision, task: Task): string[] {
  return task.followers.filter((id) => {
    const follower = decision.peek(id);
    return (
      follower && !endingOf(follower) && follower.parents.some((parent) => parent.id === task.id && !parent.result)
    );
  });
}

/** The tasks behind an escalated one, at any distance. A parent that is neither live nor done is escalated. */
export function stuckTasks({ tasks }: Fleet): Set<string> {
  const stuck = new Set<string>();
  for (const { id, parents } of tasks.values())
    if (parents.some((parent) => !parent.result && !tasks.has(parent.id))) stuck.add(id);
  for (const id of stuck)
    for (const follower of tasks.get(id)?.followers ?? [])
      if (tasks.get(follower)?.phase.kind === 'waiting') stuck.add(follower);
  return stuck;
}

/** Passes a parent's ending on. Returns the followers that must now end too, and how. */
export function tellFollowers(decision: Decision, parent: Task): [Task, Ending][] {
  if (stateOf(parent) === 'escalated') return [];
  const followers = waitingOn(decision, parent).map((id) => decision.task(id));
  if (stateOf(parent) === 'cancelled') {
    const detail = `It follows ${parent.id}, which was cancelled. A retry starts it without that task's work, unless you retry ${parent.id} first.`;
    return followers.map((follower) => [follower, { state: 'escalated', reason: 'dependency_cancelled', detail }]);
  }
  for (const follower of new Set([...followers, ...yetToBegin(decision, parent)])) {
    for (const link of follower.parents) if (link.id === parent.id) link.result = handOn(parent);
    requeue(follower);
  }
  return [];
}

/** The followers that were given a pull request's work, and can still be given what has become of it. */
function yetToBegin(decision: Decision, { pull, followers }: Task): Task[] {
  const isIdle = (follower: Task | undefined): boolean =>
    follower?.origin === null && ['queued', 'waiting'].includes(follower.phase.kind);
  return pull ? followers.filter((id) => isIdle(decision.peek(id))).map((id) => decision.task(id)) : [];
}

/** A settled task hears no news, so on a retry it looks at its parents again. */
export function catchUpWithParents(decision: Decision, task: Task): void {
  task.parents = task.parents.flatMap((link) => {
    const parent = decision.peek(link.id);
    if (link.result) return [link];
    if (!parent || stateOf(parent) === 'cancelled') return [];
    return [{ id: link.id, result: hasResult(parent) ? handOn(decision.task(parent.id)) : null }];
  });
}

function handOn(parent: Task): ParentResult {
  const { work, spec, handedOn = [] } = parent;
  const isUnmerged = work?.commit && !spec.readOnly && !mergedCommit(parent);
  if (isUnmerged) parent.handedOn = [...new Set([...handedOn, commitOf(parent)])];
  return resultOf(parent);
}

/** A read-only task hands on only what it was given. */
export function resultOf(parent: Task): ParentResult {
  const { spec, origin, work, gate, pull } = parent;
  const commit = work?.commit ? (spec.readOnly ? origin?.base : work.commit) : null;
  const mergedInto = mergedCommit(parent) ? (pull?.base ?? spec.target) : null;
  const own = pull && commit ? [{ number: pull.number, branch: branchOf(parent.id), commit }] : [];
  const pulls = mergedInto === spec.target ? [] : [...(pull?.beneath ?? pullsBeneath(parent)), ...own];
  return {
    gitDir: spec.gitDir,
    remote: spec.remote,
    home: spec.home,
    summary: clip(parent.summary, SUMMARY_CHARACTERS),
    commit: commit ?? null,
    start: origin?.tip ?? null,
    mergedInto,
    checks: distinct([...inheritedChecks(parent), ...(spec.readOnly ? [] : gate.checks)]),
    inspectedBy: inspectorOf(parent),
    pulls: pull || parent.parents.some(({ result }) => result?.pulls) ? pulls : undefined,
  };
}

function inspectorOf(parent: Task): Inspector | null {
  if (parent.overall === 'ACCEPTED') return 'person';
  const hasReadAll = parent.spec.merge || !inheritsUninspected(parent);
  return parent.gate.checks.length > 0 && hasReadAll ? parent.gate.protect : null;
}

/** Whether some of the work that the task has taken in got past a weaker gate than the task's own. */
export function inheritsUninspected({ spec, parents, gate }: Task): boolean {
  return inheritance(spec, parents).some(
    ({ inspectedBy }) =>
      inspectedBy !== 'person' && !(inspectedBy && gate.protect.every((path) => inspectedBy.includes(path))),
  );
}

/** The checks of all the work that would reach the target with this task's. */
export function inheritedChecks({ spec, parents }: Task): Check[] {
  return inheritance(spec, parents).flatMap(({ checks }) => checks);
}

/** The pull requests whose work lies under this task's, oldest first. */
export function pullsBeneath({ spec, parents }: Task): Beneath[] {
  const pulls = inheritance(spec, parents).flatMap((parent) => parent.pulls ?? []);
  return [...new Map(pulls.map((pull) => [pull.number, pull])).values()];
}
