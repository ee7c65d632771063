import type { Decision } from '../decision.ts';
import { addToEvidence } from '../gate/evidence.ts';
import { judge } from '../gate/judge.ts';
import type { Evidence, TrialResult } from '../gate/trial.ts';
import { noEvidence } from '../gate/trial.ts';
import type { Inspection } from '../jobs.ts';
import { newJob } from '../jobs.ts';
import { enqueue } from '../merge/queue.ts';
import { lease } from '../pool/leases.ts';
import { listed } from '../text/format.ts';
import type { Check, CheckResult } from './checks.ts';
import { complete, escalate } from './ending.ts';
import { fail, finding, rejectResults } from './failure.ts';
import type { PhaseOf } from './phase.ts';
import { slotOf } from './phase.ts';
import { requeue } from './steps.ts';
import type { Attempt } from './task.ts';
import { lastWorker, type Task, type Verdict, type Work, workersOf } from './task.ts';

const READING_TOOLS = /^(Read|Grep|Glob|LS|TodoWrite|WebFetch|WebSearch|read_file|list_directory|glob|grep_search)$/;

/** The gate's first stage: the rules that need no command to run. */
export function judgeChanges(decision: Decision, task: Task, work: Work, inspection: Inspection): void {
  const isStartKnown = task.spec.attached !== 'late' && !task.spec.fromMarker;
  const isUnchanged = isStartKnown && (work.fileCount === 0 || hasOnlyRead(task));
  task.weakened = [...work.suspects.map((path) => `${path} holds what looks like a secret`), ...inspection.weakened];
  if (task.origin) task.origin.hasNewConflicts = false;
  task.results = findings(task, work, inspection, isUnchanged);

  const isHeldBack = isUnchanged && !task.spec.readOnly && (lastWorker(task)?.activity?.denials.length ?? 0) > 0;
  // An answer that changed nothing cannot have broken the repository, so only its own goals are checked.
  const checks: Check[] = task.gate.checks.filter((check) => check.goal || !isUnchanged);
  if (isHeldBack) {
    escalate(decision, task, 'permission_denied', 'The agent changed nothing, and was denied what it tried.');
  } else if (task.results.length > 0) fail(decision, task);
  else if (checks.length === 0) passOn(decision, task);
  else {
    decision.note(task, 'checking', `checking ${work.commit?.slice(0, 10) ?? 'the workspace'}`);
    startChecks(decision, task, work.commit, checks);
  }
}

/** In place, a change may be someone else's. It is, if every agent has reported its calls and none of them writes. */
function hasOnlyRead(task: Task): boolean {
  const isIdle = ({ activity }: Attempt): boolean =>
    Boolean(activity?.models.length) &&
    Object.keys(activity?.callsByTool ?? {}).every((tool) => READING_TOOLS.test(tool));
  return task.spec.sharedDir !== null && workersOf(task).every(isIdle);
}

function findings(task: Task, work: Work, inspection: Inspection, isUnchanged: boolean): CheckResult[] {
  const found: CheckResult[] = [];
  const object = (name: string, paths: string[], text: string): void => {
    if (paths.length > 0) found.push(finding(name, `${text}: ${listed(paths, 30)}`));
  };
  object('protect', inspection.protected, 'These paths are protected. Put them back as they were');
  object(
    'conflicts',
    inspection.conflicted,
    'These files still hold conflict markers, or `git status` shows them unmerged. Resolve them, and `git add` them',
  );
  object(
    'commit',
    work.unsaved,
    'A commit cannot hold changes inside a nested repository or submodule. Move them out of',
  );
  object(
    'secrets',
    work.secrets,
    'Secrets must never be committed. Read them when the code runs, and remove the value of',
  );
  if (work.isPartial)
    found.push(finding('history', 'Part of the work could not be kept on the branch. Do that part again.'));
  if (found.length > 0 || !isUnchanged) return found;
  if (!task.spec.readOnly) return [finding('changes', 'No file has changed since the task began.')];
  return task.summary.trim() === '' ? [finding('answer', 'The task asks for an answer, and none was given.')] : [];
}

/** The gate's second stage. `commit` is null for work in place. */
export function startChecks(decision: Decision, task: Task, commit: string | null, checks: Check[]): void {
  const origin = commit === null ? null : task.origin;
  const facts = { commit, base: origin?.base ?? null, changedSince: origin?.tip ?? null, subject: 'task' } as const;
  goOnChecking(decision, task, noEvidence(checks, { ...facts, startedAt: decision.now, trustedAfter: task.retriedAt }));
}

export function onVerified(decision: Decision, task: Task, phase: PhaseOf<'checking'>, result: TrialResult): void {
  addToEvidence(phase.evidence, phase.job.trial, result);
  goOnChecking(decision, task, phase.evidence);
}

function goOnChecking(decision: Decision, task: Task, evidence: Evidence): void {
  const next = judge(evidence);
  if (Array.isArray(next)) {
    onResults(decision, task, next);
    return;
  }
  const leased = next.side === 'base' ? lease(decision, task, task.host) : null;
  const job = newJob(task, { kind: 'verify', trial: next, lease: leased });
  task.phase = { kind: 'checking', job, slot: slotOf(task), ending: null, evidence };
}

function onResults(decision: Decision, task: Task, results: CheckResult[]): void {
  task.results = results;
  if (rejectResults(decision, task)) return;
  const passed = results.filter(({ status }) => status !== 'skipped').map(({ name }) => name);
  decision.note(task, 'passed', passed.length > 0 ? `passed ${listed(passed)}` : 'no check applies to its files');
  passOn(decision, task);
}

function passOn(decision: Decision, task: Task): void {
  const lead = task.results.length > 0 ? 'The checks pass, but a' : 'A';
  if (task.weakened.length > 0)
    escalate(decision, task, 'needs_review', `${lead} person should look: ${listed(task.weakened, 10, '; ')}.`);
  else if (task.gate.reviewer === null) approve(decision, task);
  // The reviewer has an account and limits of its own, so the task goes through dispatch again.
  else requeue(task, 'reviewer');
}

export function onVerdict(decision: Decision, task: Task, { verdict, reason }: Verdict): void {
  task.results.push({ ...finding('reviewer', reason), status: verdict === 'pass' ? 'passed' : 'failed' });
  if (verdict === 'fail') fail(decision, task);
  else {
    decision.note(task, 'passed', 'the reviewer passed it');
    approve(decision, task);
  }
}

function approve(decision: Decision, task: Task): void {
  task.overall = task.results.some(({ run, status }) => run !== null && status !== 'skipped') ? 'PASS' : 'UNCHECKED';
  deliver(decision, task);
}

/** Takes work that has passed, or that a person has accepted, to where it was asked to go. */
export function deliver(decision: Decision, task: Task): void {
  if (task.work?.secrets.length) {
    const advice = 'Take it out, or if it is no secret, add its name to not_secret under [gate]. Then accept again.';
    escalate(decision, task, 'needs_review', `The work holds a secret: ${listed(task.work.secrets)}. ${advice}`);
    return;
  }
  if (!task.spec.merge) complete(decision, task);
  else if (task.gate.mergeVia === 'local') enqueue(decision, task);
  else task.phase = { kind: 'publishing', job: newJob(task, { kind: 'publish' }), ending: null };
}
