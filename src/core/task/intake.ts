import type { NewTask } from '../events.ts';
import type { Turn } from '../turn.ts';
import { follow } from './chain.ts';
import { emptyTally, type Task } from './task.ts';

export function addTasks(turn: Turn, requests: NewTask[]): void {
  // All of them first, because a plan's entry may follow a later one.
  for (const request of requests) turn.create(newTask(request, ++turn.ledger().tasksAdded, turn.now));
  for (const request of requests) follow(turn, turn.task(request.id), request.after);
}

function newTask({ id, spec, gate, payer, owners }: NewTask, seq: number, now: number): Task {
  return {
    id,
    seq,
    spec,
    gate,
    createdAt: now,
    endedAt: null,
    state: 'queued',
    overall: null,
    ending: null,
    job: null,
    jobsIssued: 0,
    slot: null,
    needs: 'worker',
    stoppedFor: null,
    claim: null,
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
    origin: null,
    behindTarget: false,
    work: null,
    results: [],
    weakened: [],
    merged: null,
    owners,
    parents: [],
    followers: [],
  };
}
