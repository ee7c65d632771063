import type { Decision } from '../decision.ts';
import type { Assessment } from '../gate/assessment.ts';
import { clearExpectations, noAssessment, openDoubts } from '../gate/assessment.ts';
import { newJob } from '../jobs.ts';
import { enqueue } from '../merge/queue.ts';
import { listed } from '../text/format.ts';
import { complete, escalate } from './ending.ts';
import { fail, finding } from './failure.ts';
import { requeue } from './steps.ts';
import type { Task, Verdict } from './task.ts';

/** The gate's third stage: what the trials have shown, with what the changes showed before. */
export function weigh(decision: Decision, task: Task, { proof, doubts, untried }: Assessment): void {
  const { gate, spec, results } = task;
  const assessment = { proof, untried, doubts: [...doubts, ...task.assessment.doubts] };
  task.assessment = assessment;
  const lacksProof = gate.requiresProof && proof?.kind === 'not_shown';
  if (lacksProof && (untried.length > 0 || results.length === 0))
    assessment.doubts.push({ text: 'proof is required, and the trial for it could not be made' });
  if (spec.changesTests) clearExpectations(assessment, 'changes_tests');

  const open = openDoubts(assessment);
  if (open.some(({ isExpectation }) => !isExpectation || gate.reviewer === null)) {
    const lead = results.length > 0 ? 'The checks pass, but a' : 'A';
    const texts = open.map(({ text }) => text);
    escalate(decision, task, 'needs_review', `${lead} person should look: ${listed(texts, 10, '; ')}.`);
  } else if (lacksProof) {
    const advice = 'Add a test that fails without your change, and passes with it.';
    results.push(finding('proof', `Nothing shows that the change works: ${proof.detail}. ${advice}`));
    fail(decision, task);
  } else if (gate.reviewer === null) approve(decision, task);
  // The reviewer has an account and limits of its own, so the task goes through dispatch again.
  else requeue(task, 'reviewer');
}

export function onVerdict(decision: Decision, task: Task, { verdict, reason }: Verdict): void {
  task.results.push({ ...finding('reviewer', reason), status: verdict === 'pass' ? 'passed' : 'failed' });
  if (verdict === 'fail') fail(decision, task);
  else {
    decision.note(task, 'passed', 'the reviewer passed it');
    clearExpectations(task.assessment, 'reviewer');
    approve(decision, task);
  }
}

/** A person has asked for exactly this change, so only the checks judge it. */
export function approveRevert(decision: Decision, task: Task): void {
  task.assessment = { ...noAssessment(), proof: { kind: 'not_applicable', detail: 'it is a revert' } };
  approve(decision, task);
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
