import type { Decision } from '../decision.ts';
import { newJob, type ResultOf } from '../jobs.ts';
import { subjects } from '../notice.ts';
import { pullsBeneath, tellFollowers } from '../task/chain.ts';
import { close, complete, escalate, saveAndClose } from '../task/ending.ts';
import { keepOutcome } from '../task/outcome.ts';
import { DONE, endingOf, type PhaseOf } from '../task/phase.ts';
import { commitOf, originOf, pullOf, type Task } from '../task/task.ts';
import { listed, oneLine } from '../text/format.ts';
import { repliesTo, waitNotice, waitWords } from '../text/pull-request.ts';
import { ciOf, nextPoll, nextStep, patienceFrom } from './next-step.ts';
import { type CiCheck, type ForgeJob, type ForgeRules, type Sighting, USUAL_FORGE_RULES, type Wait } from './pull.ts';
import { catchUp, startRound } from './rounds.ts';

/** The waits that only a person can end, with the kind of their notice. */
const NOTICES: Partial<Record<Wait, 'ready' | 'blocked'>> = {
  ci_approval: 'ready',
  review: 'ready',
  draft: 'ready',
  merge: 'ready',
  ci_stuck: 'blocked',
  ci_failed: 'blocked',
  other_base: 'blocked',
  merge_refused: 'blocked',
};

export function waitsForPerson({ phase, pull }: Task): boolean {
  return phase.kind === 'in_review' && pull !== undefined && pull.status.waitsFor in NOTICES;
}

function rulesOf(decision: Decision, task: Task): ForgeRules {
  return decision.rules(task).forge ?? USUAL_FORGE_RULES;
}

function owe(task: Task, job: ForgeJob, notBefore = 0): void {
  task.phase = { kind: 'in_review', job: newJob(task, job, notBefore), ending: null };
}

/** The checked commit is on the remote, and has a pull request. Without a forge, that is the end. */
export function onPublished(decision: Decision, task: Task, { url, opened, isShared }: ResultOf<'published'>): void {
  const [head, ending] = [commitOf(task), endingOf(task)];
  const earlier = task.pull?.number === opened?.number ? task.pull : undefined;
  const unchanged = head === task.pushed ? earlier : undefined;
  task.pushed = head;
  task.sharesBranch ||= isShared;
  task.tally.conflicts = 0;
  if (!opened) {
    task.pull = undefined;
    task.merged = { url };
    complete(decision, task);
    return;
  }
  const feedback = earlier?.feedback;
  task.pull = {
    ...opened,
    url,
    messageBody: earlier?.messageBody ?? opened.messageBody,
    start: originOf(task).base,
    pushedAt: unchanged?.pushedAt ?? decision.now,
    status: { review: 'none', strangers: [], ...earlier?.status, ci: 'pending', waitsFor: 'ci' },
    handled: earlier?.handled ?? [],
    feedback: feedback ?? null,
    beneath: earlier?.beneath ?? pullsBeneath(task),
    landed: (task.behindTarget && earlier?.landed) || [],
    rerun: unchanged?.rerun,
  };
  decision.note(task, 'in_review', `${url} ${earlier ? 'is at' : 'is open, at'} ${head.slice(0, 10)}`);
  if (ending) {
    saveAndClose(decision, task, ending);
    return;
  }
  const replies = feedback ? repliesTo(task, feedback) : [];
  if (replies.length === 0) task.pull.feedback = null;
  owe(task, replies.length > 0 ? { kind: 'reply', replies } : { kind: 'watch' });
  keepOutcome(task, task.overall === 'PASS' ? 'passed' : task.overall === 'ACCEPTED' ? 'accepted' : 'unchecked');
  tellFollowers(decision, task);
}

/** The forge has replied, run a check again or been asked to merge. */
export function onActed(decision: Decision, task: Task, { job }: PhaseOf<'in_review'>, refusal: string | null): void {
  const [pull, { now }] = [pullOf(task), decision];
  if (refusal) decision.note(task, 'forge', `the forge has refused (${job.kind}): ${refusal}`);
  if (job.kind === 'reply') pull.feedback = null;
  else if (job.kind === 'rerun') {
    const until = refusal ? now : patienceFrom(now, rulesOf(decision, task));
    pull.rerun = { ids: [...(pull.rerun?.ids ?? []), ...job.ids], until };
  } else pull.refusal = { why: refusal ?? undefined, at: now, count: (pull.refusal?.count ?? 0) + 1 };
  owe(task, { kind: 'watch' });
}

export function onLooked(decision: Decision, task: Task, seen: Sighting): void {
  const [pull, rules, { now }] = [pullOf(task), rulesOf(decision, task), decision];
  const step = nextStep(task, seen, rules, now);
  if (seen.state === 'open') noteStatus(decision, task, seen);
  if (step.kind === 'wait') setWait(decision, task, step.wait);
  // The notice of a refusal stays while heeler tries again.
  else if (step.kind !== 'land') setWait(decision, task, 'ci');
  else if (pull.status.waitsFor !== 'merge_refused') setWait(decision, task, 'merging');

  if (step.kind === 'wait') owe(task, { kind: 'watch' }, nextPoll(rules, now));
  else if (step.kind === 'merged') onMerged(decision, task, seen);
  else if (step.kind === 'closed') onClosed(decision, task);
  else if (step.kind === 'round') startRound(decision, task, seen, step.failures, rules);
  else if (step.kind === 'catch_up') catchUp(decision, task, seen);
  else if (step.kind === 'orphaned') onOrphaned(decision, task);
  else if (step.kind === 'unfixed') onUnfixed(decision, task, seen.checks);
  else if (step.kind === 'rerun') {
    const names = seen.checks.filter(({ id }) => step.ids.includes(id)).map(({ name }) => name);
    decision.note(task, 'forge', `CI has failed, and is run once more: ${listed(names)}`);
    owe(task, step);
  }
  // One check may pass before the next has shown itself, so all must still have passed a poll later.
  else owe(task, { kind: 'land' }, now + rules.poll);
}

function noteStatus(decision: Decision, task: Task, seen: Sighting): void {
  const [{ status }, ci] = [pullOf(task), ciOf(task, seen, rulesOf(decision, task), decision.now)];
  const strangers = seen.strangers.filter((login) => !status.strangers.includes(login));
  if (strangers.length > 0)
    decision.note(task, 'forge', `the words of ${listed(strangers)} are not passed on: they are not trusted`);
  // Its notice says that no CI has reported.
  if (status.ci === 'none' && ci !== 'none') setWait(decision, task, 'ci');
  Object.assign(status, { ci, review: seen.review, strangers: seen.strangers });
}

function setWait(decision: Decision, task: Task, wait: Wait): void {
  const { status } = pullOf(task);
  if (status.waitsFor === wait) return;
  const [subject, kind] = [subjects.pull(task.id), NOTICES[wait]];
  if (status.waitsFor in NOTICES) decision.settle({ subject, state: 'closed' });
  status.waitsFor = wait;
  if (wait !== 'ci') decision.note(task, 'forge', waitWords(task));
  if (kind) decision.notify({ kind, subject, task: task.id, text: waitNotice(task) });
}

function onMerged(decision: Decision, task: Task, { head, base, mergedAs }: Sighting): void {
  const [pull, pushed] = [pullOf(task), task.pushed ?? head];
  const commit = mergedAs ?? head;
  const detail = [
    head !== pushed && `It was merged with commits that heeler has not checked, up to ${head.slice(0, 10)}.`,
    commitOf(task) !== pushed && commitOf(task) !== head && 'It was merged before the latest work was pushed.',
  ];
  task.merged = { commit, range: [pull.start, pushed] };
  Object.assign(pull, { base, isClosed: true });
  // The target has all that the branch holds, so a retry may start it afresh.
  task.pushed = head;
  task.sharesBranch = undefined;
  decision.note(task, 'merged', `merged into ${base} as ${commit.slice(0, 10)}`);
  close(decision, task, { ...DONE, detail: detail.filter(Boolean).join(' ') });
}

function onClosed(decision: Decision, task: Task): void {
  pullOf(task).isClosed = true;
  saveAndClose(decision, task, {
    state: 'cancelled',
    reason: null,
    detail: 'Its pull request was closed.',
    isByOthers: true,
  });
}

function onOrphaned(decision: Decision, task: Task): void {
  const pull = pullOf(task);
  const names = listed(pull.beneath.map(({ number }) => `#${number}`));
  pull.beneath = [];
  const next = `If you accept or retry it, its pull request offers that work to ${task.spec.target} too.`;
  escalate(decision, task, 'dependency_cancelled', `It rests on work that was closed unmerged, in ${names}. ${next}`);
}

function onUnfixed(decision: Decision, task: Task, checks: CiCheck[]): void {
  const names = listed(checks.filter(({ state }) => state === 'failed').map(({ name }) => oneLine(name, 100)));
  escalate(decision, task, 'ci_failed', `CI fails, and the agent has changed nothing: ${names}.`);
}
