import type { Decision } from '../decision.ts';
import type { NewTask } from '../events.ts';
import { noAssessment } from '../gate/assessment.ts';
import { prepareByHand } from './by-hand.ts';
import { follow } from './chain.ts';
import { emptyTally, type Spec, type Task } from './task.ts';

export function addTasks(decision: Decision, requests: NewTask[]): void {
  // All of them first, because a plan's entry may follow a later one.
  for (const request of requests)
    decision.create(
      newTask(
        { ...request, spec: homed(request.spec, decision.context.host) },
        ++decision.ledger().tasksAdded,
        decision.now,
      ),
    );
  for (const { id, spec, after } of requests) {
    if (spec.reverts) prepareByHand(decision, decision.task(id));
    else follow(decision, decision.task(id), after);
  }
}

/** Without a remote, its work cannot leave the host that it is added on. */
export function homed(spec: Spec, home: string | undefined): Spec {
  return home === undefined ? spec : { ...spec, home, pin: spec.remote ? spec.pin : home };
}

export function newTask({ id, spec, gate, payer, owners }: NewTask, seq: number, now: number): Task {
  return {
    id,
    seq,
    spec,
    gate,
    createdAt: now,
    phase: { kind: 'waiting' },
    overall: null,
    jobsIssued: 0,
    host: spec.pin,
    lastRequest: null,
    attempts: [],
    tally: emptyTally(),
    retriedAt: 0,
    journalLength: 0,
    payer,
    conversation: null,
    messages: [],
    summary: '',
    worktree: null,
    lease: null,
    origin: null,
    behindTarget: false,
    work: null,
    kept: [],
    dropped: [],
    results: [],
    assessment: noAssessment(),
    mergeOrderedAt: now,
    merged: null,
    isByHand: spec.reverts && true,
    owners,
    parents: [],
    followers: [],
  };
}
