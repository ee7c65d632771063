import type { Decision } from '../decision.ts';
import { assess, withoutTrials } from '../gate/assess.ts';
import type { Survey } from '../gate/assessment.ts';
import { addToEvidence } from '../gate/evidence.ts';
import { judge } from '../gate/judge.ts';
import type { Evidence, Trial, TrialResult } from '../gate/trial.ts';
import { isTrial, noEvidence } from '../gate/trial.ts';
import { newJob } from '../jobs.ts';
import { lease } from '../pool/leases.ts';
import { listed } from '../text/format.ts';
import type { Check } from './checks.ts';
import { rejectResults } from './failure.ts';
import type { PhaseOf } from './phase.ts';
import { slotOf } from './phase.ts';
import type { Task } from './task.ts';
import { isPlainRevert } from './task.ts';
import { approveRevert, weigh } from './verdict.ts';

/** The gate's second stage. `commit` is null for work in place. */
export function startChecks(
  decision: Decision,
  task: Task,
  commit: string | null,
  checks: Check[],
  survey: Survey | null,
): void {
  const origin = commit === null ? null : task.origin;
  const facts = { commit, base: origin?.base ?? null, changedSince: origin?.tip ?? null, subject: 'task' } as const;
  goOnChecking(
    decision,
    task,
    noEvidence(checks, {
      ...facts,
      startedAt: decision.now,
      trustedAfter: task.retriedAt,
      survey: survey ?? undefined,
    }),
  );
}

export function onVerified(decision: Decision, task: Task, phase: PhaseOf<'checking'>, result: TrialResult): void {
  addToEvidence(phase.evidence, phase.job.trial, result);
  goOnChecking(decision, task, phase.evidence);
}

function goOnChecking(decision: Decision, task: Task, evidence: Evidence): void {
  const next = judge(evidence);
  if (isTrial(next)) startTrial(decision, task, evidence, next);
  else {
    task.results = next;
    task.checkedCommit = evidence.commit;
    if (rejectResults(decision, task)) return;
    if (isPlainRevert(task)) approveRevert(decision, task);
    else tryToDisprove(decision, task, evidence);
  }
}

function tryToDisprove(decision: Decision, task: Task, evidence: Evidence): void {
  const { survey } = evidence;
  const next = survey ? assess(evidence, survey) : withoutTrials(null, 'heeler has no earlier version of the files');
  if (isTrial(next)) startTrial(decision, task, evidence, next);
  else {
    const passed = task.results.filter(({ status }) => status !== 'skipped').map(({ name }) => name);
    decision.note(task, 'passed', passed.length > 0 ? `passed ${listed(passed)}` : 'no check applies to its files');
    weigh(decision, task, next);
  }
}

function startTrial(decision: Decision, task: Task, evidence: Evidence, trial: Trial): void {
  const leased = trial.side === 'work' ? null : lease(decision, task, task.host);
  const job = newJob(task, { kind: 'verify', trial, lease: leased });
  task.phase = { kind: 'checking', job, slot: slotOf(task), ending: null, evidence };
}
