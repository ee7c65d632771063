import { waitOut } from '../away.ts';
import type { Decision } from '../decision.ts';
import { required } from '../errors.ts';
import { addToEvidence } from '../gate/evidence.ts';
import { judge } from '../gate/judge.ts';
import type { Evidence, Trial, TrialResult } from '../gate/trial.ts';
import { noEvidence } from '../gate/trial.ts';
import { type Integration, type Landed, newJob, type QueueJob, type QueueResult, tryAgain } from '../jobs.ts';
import { subjects } from '../notice.ts';
import type { Owed } from '../owed.ts';
import { endLeaseOf, lease } from '../pool/leases.ts';
import { inheritedChecks } from '../task/chain.ts';
import type { Check, CheckResult } from '../task/checks.ts';
import { distinct, isFailure, keyOf } from '../task/checks.ts';
import { complete, escalate, saveAndClose } from '../task/ending.ts';
import { rejectResults, sendBackConflict } from '../task/failure.ts';
import { startHooks } from '../task/hooks.ts';
import { endingOf, stateOf } from '../task/phase.ts';
import { regate } from '../task/steps.ts';
import type { Task } from '../task/task.ts';
import { blockedNotice } from '../text/notices.ts';
import { startBatch, unblock } from './queue.ts';
import type { MergeQueue } from './state.ts';

/** No event says that a person's checkout has become clean. */
const LOOK_AGAIN_MS = 1_000;
/** How often the target may move under a merge. */
const MOVES = { beforeNotice: 5, inAll: 20 };

/** Moves a batch on: integrate, verify, advance. Whenever that leaves no job owed, the next batch starts. */
export function onQueueResult(decision: Decision, queue: MergeQueue, result: QueueResult): void {
  const job = required(queue.job, `the job of ${queue.name}`);
  queue.job = null;
  endLeaseOf(decision, job, result);
  if (result.kind === 'error' && result.isAway && waitsFor(decision, queue, job, result.message)) return;
  delete queue.absence;
  if (job.kind === 'release' && queue.waiting.length === 0) return;
  if (result.kind === 'advanced') land(decision, queue);
  else if (job.stop) putBack(decision, queue, queue.batch);
  else if (result.kind === 'moved') onMoved(decision, queue);
  else if (result.kind === 'integrated') onIntegrated(decision, queue, result);
  else if (job.kind === 'verify' && result.kind === 'verified') onVerified(decision, queue, job.trial, result);
  else if (result.kind === 'blocked') block(decision, queue, job, result.why);
  else if (result.kind === 'error' && tryAgain(queue, job, decision.now)) queue.job = job;
  else if (result.kind === 'error') {
    blame(decision, queue, (task) => escalate(decision, task, 'merge_failed', `${job.kind} failed: ${result.message}`));
  }
  if (!queue.job) startBatch(decision, queue);
}

/** Tries the job again later, unless nothing needs it any more or the wait has been too long. */
function waitsFor(decision: Decision, queue: MergeQueue, job: Owed<QueueJob>, why: string): boolean {
  const first = decision.peek(queue.batch[0] ?? '');
  const notBefore = first && !job.stop ? waitOut(decision, queue, first.spec, why) : null;
  if (notBefore !== null) queue.job = newJob(queue, job, notBefore);
  return notBefore !== null;
}

/** The batch was checked on a tip that is out of date, so it starts again. */
function onMoved(decision: Decision, queue: MergeQueue): void {
  const staying: string[] = [];
  for (const task of queue.batch.map((id) => decision.task(id))) {
    const moves = (task.tally.moves ?? 0) + 1;
    const why = `${task.spec.target} keeps moving: it has had new commits during ${moves} runs of the checks in a row.`;
    // `heeler merge` gives it all its tries again.
    task.tally.moves = moves % MOVES.inAll;
    if (moves === MOVES.inAll) escalate(decision, task, 'merge_failed', `${why} Merge it at a quieter time.`);
    else {
      if (moves === MOVES.beforeNotice) announceWait(decision, queue, why);
      staying.push(task.id);
    }
  }
  putBack(decision, queue, staying);
}

function putBack(decision: Decision, queue: MergeQueue, ids: string[]): void {
  const staying = ids.filter((id) => {
    const ending = endingOf(decision.read(id));
    if (ending) saveAndClose(decision, decision.task(id), ending);
    return !ending;
  });
  queue.waiting.unshift(...staying);
}

function onIntegrated(decision: Decision, queue: MergeQueue, integration: Integration): void {
  const { tip, commit, sameTree, conflicts, undone, regated, carried, landed, unjudged = [] } = integration;
  const leaving = [...undone, ...unjudged, ...regated.map(({ task }) => task)];
  queue.batch = queue.batch.filter((id) => !leaving.includes(id));
  for (const id of unjudged) startHooks(decision, decision.task(id));
  for (const { task, gate } of regated) {
    decision.note(decision.task(task), 'checking', "the target's gate has changed, so the work is checked again");
    regate(decision.task(task), gate);
  }
  for (const task of undone.map((id) => decision.task(id))) {
    const detail = `Part of its work has been on ${task.spec.target}, and was removed. Merge it again only if you want that back.`;
    escalate(decision, task, 'merge_failed', detail);
  }
  const clashing = new Map(conflicts.map(({ task, files }) => [task, files]));
  const firstMerged = queue.batch.findIndex((id) => !clashing.has(id));
  // Those after the first that merged may clash only with work that never lands, so they get another turn.
  const clashWithTarget = firstMerged === -1 ? queue.batch : queue.batch.slice(0, firstMerged);
  for (const id of clashWithTarget) sendBackConflict(decision, decision.task(id), clashing.get(id) ?? []);
  putBack(
    decision,
    queue,
    queue.batch.slice(clashWithTarget.length).filter((id) => clashing.has(id)),
  );
  queue.batch = queue.batch.filter((id) => !clashing.has(id));
  if (queue.batch.length === 0) return;

  queue.candidate = { tip, commit, carried, landed, evidence: null };
  const tasks = queue.batch.map((id) => decision.read(id));
  const checks = distinct(tasks.flatMap((task) => [...inheritedChecks(task), ...task.gate.checks]));
  const hasPassed = (task: Task): boolean =>
    task.checkedCommit === task.work?.commit &&
    sameTree.includes(task.id) &&
    checks.every((check) =>
      task.results.some((result) => keyOf(result) === keyOf(check) && holds(task, check, result)),
    );
  // Whether a check is skipped depends on the tip that the changes are measured from.
  const holds = ({ origin }: Task, { paths }: Check, result: CheckResult): boolean =>
    result.status === 'skipped' ? origin?.tip === tip && paths !== undefined : !isFailure(result);
  // The target may hold the work already, as part of a follower's.
  if (commit === tip || tasks.some(hasPassed)) advance(queue);
  else {
    const trustedAfter = Math.max(...tasks.map(({ retriedAt }) => retriedAt));
    const subject = tasks.length > 1 ? 'batch' : 'merge';
    const facts = { commit, base: tip, changedSince: tip, subject, startedAt: decision.now, trustedAfter } as const;
    goOnChecking(decision, queue, noEvidence(checks, facts));
  }
}

function candidateOf({ candidate, name }: MergeQueue): NonNullable<MergeQueue['candidate']> {
  return required(candidate, `the merge commit of ${name}`);
}

function advance(queue: MergeQueue): void {
  const { tip, commit } = candidateOf(queue);
  queue.job = newJob(queue, { kind: 'advance', from: tip, to: commit });
}

function onVerified(decision: Decision, queue: MergeQueue, trial: Trial, result: TrialResult): void {
  const evidence = required(candidateOf(queue).evidence, `the evidence of ${queue.name}`);
  addToEvidence(evidence, trial, result);
  goOnChecking(decision, queue, evidence);
}

function goOnChecking(decision: Decision, queue: MergeQueue, evidence: Evidence): void {
  candidateOf(queue).evidence = evidence;
  const next = judge(evidence);
  if (Array.isArray(next)) onResults(decision, queue, next);
  else {
    const leased = lease(decision, decision.read(queue.batch[0] ?? ''), queue.host);
    queue.job = newJob(queue, { kind: 'verify', trial: next, lease: leased });
  }
}

function onResults(decision: Decision, queue: MergeQueue, results: CheckResult[]): void {
  if (!results.some(isFailure)) {
    for (const flake of results.filter(({ status }) => status === 'flaky'))
      noteFlake(decision.task(queue.batch[0] ?? ''), flake);
    advance(queue);
    return;
  }
  blame(decision, queue, (task) => {
    task.results = results;
    task.checkedCommit = candidateOf(queue).commit;
    task.behindTarget = true;
    decision.note(task, 'merge_failed', `the checks fail on top of ${task.spec.target}`);
    if (task.overall !== 'ACCEPTED') rejectResults(decision, task);
    else
      escalate(decision, task, 'merge_failed', `It was accepted, but ${task.spec.target} takes only work that passes.`);
  });
}

function noteFlake(task: Task, flake: CheckResult): void {
  task.results = [...task.results.filter((result) => keyOf(result) !== keyOf(flake)), flake];
}

/** A batch of one has found its culprit. A larger one is split. */
function blame(decision: Decision, queue: MergeQueue, onCulprit: (task: Task) => void): void {
  const [only, ...others] = queue.batch;
  queue.suspects = others.length > 0 ? queue.batch.length : 0;
  if (only !== undefined && others.length === 0) onCulprit(decision.task(only));
  else putBack(decision, queue, queue.batch);
}

function block(decision: Decision, queue: MergeQueue, job: Owed<QueueJob>, why: string): void {
  announceWait(decision, queue, why);
  queue.job = newJob(queue, job, decision.now + LOOK_AGAIN_MS);
}

function announceWait(decision: Decision, queue: MergeQueue, why: string): void {
  if (queue.blocked === null) {
    const first = decision.read(queue.batch[0] ?? '');
    const text = blockedNotice(first, queue.batch, why);
    decision.notify({ kind: 'blocked', subject: subjects.queue(queue.key), task: first.id, text });
    for (const id of queue.batch) decision.note(decision.task(id), 'blocked', `the merge waits: ${why}`);
  }
  queue.blocked = why;
}

/** A cancellation that arrived while the target was being advanced came too late. */
function land(decision: Decision, queue: MergeQueue): void {
  const { commit: head, carried, landed } = candidateOf(queue);
  const { target } = decision.read(queue.batch[0] ?? '').spec;
  unblock(decision, queue);
  queue.suspects = Math.max(0, queue.suspects - queue.batch.length);
  // To merge these again later would bring their work back, if the user had removed it by then.
  const alongside = queue.waiting.filter((id) => carried.includes(`${decision.peek(id)?.work?.commit}`));
  queue.waiting = queue.waiting.filter((id) => !alongside.includes(id));
  for (const id of [...queue.batch, ...alongside]) {
    const task = decision.task(id);
    const own = landed?.findLast((each) => each.task === id);
    const commit = own && task.gate.landing ? own.to : head;
    task.merged = { commit, range: own && [own.from, own.to] };
    decision.note(task, 'merged', `merged into ${task.spec.target} as ${commit.slice(0, 10)}`);
    complete(decision, task);
  }
  for (const each of landed ?? []) noteCarried(decision, each, target);
}

/** A task that is done and unmerged has landed if a follower has carried its latest work to its target. */
function noteCarried(decision: Decision, { task: id, from, to, work }: Landed, target: string | null): void {
  const parent = decision.peek(id);
  if (!parent || stateOf(parent) !== 'done' || parent.merged) return;
  if (!work || parent.work?.commit !== work || parent.spec.target !== target) return;
  decision.task(id).merged = { commit: to, range: [from, to], keepsBranch: true };
  decision.note(decision.task(id), 'merged', `merged with its follower into ${target} as ${to.slice(0, 10)}`);
}
