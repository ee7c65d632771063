import { agentObstacle, fleetObstacle } from '../account/availability.ts';
import { noteHealthy, noteOutage } from '../account/outage.ts';
import { chargeApiKey, noteUnpricedWork } from '../account/spend.ts';
import { type Death, isOutage, spoilsConversation } from '../death.ts';
import { moveTo } from '../hosts/placement.ts';
import { attemptId } from '../ids.ts';
import type { AgentResult, Progress, ResultOf } from '../jobs.ts';
import { dollars, oneLine } from '../text/format.ts';
import type { Turn } from '../turn.ts';
import { countAttempt } from './cost.ts';
import { close, escalate, saveAndClose } from './ending.ts';
import { onVerdict } from './gate.ts';
import { budgetOf, escalateAtLimit } from './limits.ts';
import { recover } from './recovery.ts';
import { owe, requeue } from './steps.ts';
import { type Attempt, justBegun, lastWorker, type Slot, type Task } from './task.ts';
import { announceWait, endWait } from './waiting.ts';

export function isRecovery(task: Task): boolean {
  return Boolean(task.attempts.at(-1)?.death);
}

export function occupy(turn: Turn, task: Task, slot: Slot): void {
  task.slot = slot;
  moveTo(task, turn.context.host);
  if (escalateAtLimit(turn, task)) return;
  if (task.needs === 'reviewer') {
    task.state = 'checking';
    begin(turn, task, slot.agent as string);
  } else {
    task.state = 'running';
    owe(task, { kind: 'prepare' });
  }
}

export function onPrepared(turn: Turn, task: Task, { worktree, origin, setupFailure }: ResultOf<'prepared'>): void {
  task.worktree = worktree;
  task.origin = origin;
  task.behindTarget = false;
  if (task.ending) saveAndClose(turn, task, task.ending);
  else if (setupFailure) {
    task.results = [setupFailure];
    escalate(turn, task, 'setup_failed', `The set-up command failed before the agent started: ${setupFailure.run}`);
  } else if (task.slot && hasWayClosed(turn, task, task.slot)) requeue(task);
  else if (!escalateAtLimit(turn, task)) begin(turn, task, task.slot?.agent ?? task.spec.agent);
}

/** Set-up can take minutes, and a pause may have begun meanwhile. */
function hasWayClosed(turn: Turn, task: Task, { agent, probe }: Slot): boolean {
  const obstacle =
    fleetObstacle(turn.fleet, task, turn.context) ?? agentObstacle(turn.fleet, agent as string, turn.context);
  const isOwnProbe = probe && obstacle?.until != null && obstacle.until <= turn.now;
  return obstacle !== null && !isOwnProbe;
}

function begin(turn: Turn, task: Task, agent: string): void {
  const role = task.needs;
  const previous = lastWorker(task)?.number ?? task.spec.firstAttempt - 1;
  const number = role === 'worker' ? previous + 1 : previous;
  const resumed = role === 'worker' && task.conversation?.agent === agent;
  const { death, endedAt } = task.attempts.at(-1) ?? {};
  if (death && endedAt && endedAt > task.retriedAt) turn.count(task, 'recover_ms', turn.now - endedAt, agent);
  task.attempts.push({
    number,
    role,
    agent,
    host: task.host,
    resumed,
    messagesBefore: task.spec.attached ? 0 : task.messages.length,
    ...justBegun(turn.now),
  });
  task.stoppedFor = null;
  task.claim = null;
  owe(task, { kind: role === 'worker' ? 'work' : 'review' });
  const what = `${role === 'worker' ? 'attempt' : 'review of'} ${attemptId(task.id, number)}`;
  turn.note(
    task,
    'started',
    `${what} started on ${agent}${task.host ? ` at ${task.host}` : ''}${resumed ? ', in the same conversation' : ''}`,
  );
}

export function stopAgent(task: Task, death: Death): void {
  if (!task.job || task.job.stop) return;
  task.job.stop = true;
  task.stoppedFor = death;
}

export function onProgress(turn: Turn, task: Task, progress: Progress): void {
  const attempt = task.attempts.at(-1) as Attempt;
  absorb(turn, task, attempt, progress);
  if (progress.overdue) announceWait(turn, task, attempt, progress.overdue);
  else if (progress.working) endWait(turn, task, attempt);
  const budget = budgetOf(turn.rules(task), task);
  if (budget !== null && task.tally.usd >= budget) {
    stopAgent(task, {
      cause: 'budget',
      evidence: `spent ${dollars(task.tally.usd)} of budget_usd (${dollars(budget)})`,
    });
  }
}

/** Progress is reported as totals, so a report that comes twice changes nothing. */
function absorb(turn: Turn, task: Task, attempt: Attempt, progress: Progress): void {
  if (task.slot) task.slot.recovering = false;
  // The daily budget cannot count a stand-in's work, so that says nothing of whether the task must wait for it.
  if (!progress.unpriced || attempt.agent === task.spec.agent) task.payer = progress.payer ?? task.payer;
  if (progress.payer) attempt.payer = progress.payer;
  if (progress.unpriced) {
    attempt.unpriced = true;
    if (progress.working && progress.payer === 'api_key') noteUnpricedWork(turn);
  }
  if (progress.usd !== null) {
    const more = progress.usd - (attempt.usd ?? 0);
    attempt.usd = progress.usd;
    task.tally.usd += more;
    if (task.payer === 'api_key' && more !== 0) chargeApiKey(turn, more);
  }
  for (const message of task.messages) {
    if (progress.heard.includes(message.id)) message.heardBy ??= attempt.number;
  }
  if (progress.editWarnings > attempt.editWarnings) {
    attempt.editWarnings = progress.editWarnings;
    turn.note(task, 'failed_edits', 'three edits in a row have failed, and the agent has been warned');
  }
  if (progress.working && !attempt.working) {
    attempt.working = true;
    noteHealthy(turn, task, attempt.agent);
  }
}

export function onAgentEnded(turn: Turn, task: Task, result: AgentResult): void {
  const attempt = task.attempts.at(-1) as Attempt;
  const death = deathOf(task, attempt, result);
  absorb(turn, task, attempt, { ...result, working: result.working || result.death === null });
  endWait(turn, task, attempt);
  attempt.endedAt = turn.now;
  attempt.activity = result.activity;
  attempt.death = death;
  task.tally.ms += result.ranMs;
  countAttempt(turn, task, attempt);
  if (death && isOutage(death.cause) && task.slot) noteOutage(turn, task, attempt.agent, death.cause, death);
  // A probe keeps its place until its death has been weighed, so that no second one starts.
  if (task.slot && !task.slot.probe) task.slot.agent = null;
  if (attempt.role === 'worker') keepAccount(task, attempt, result);

  if (result.survivors.length > 0) {
    const detail = `These processes could not be ended: ${result.survivors.join(', ')}. End them before you retry.`;
    task.ending = { state: 'escalated', reason: 'cleanup_failed', detail };
  } else if (task.claim?.blocked) {
    attempt.question = oneLine(task.claim.text, 8_000);
    task.ending ??= {
      state: 'escalated',
      reason: 'blocked',
      detail: `The agent asks: ${attempt.question}`,
    };
  }

  if (task.ending && death) attempt.recovery = task.ending.state;
  if (attempt.role === 'worker') {
    if (!death && !task.ending) task.state = 'checking';
    owe(task, { kind: 'save', inspect: !death && !task.ending });
  } else if (task.ending) close(turn, task, task.ending);
  else if (death || !result.verdict) recover(turn, task, false);
  else onVerdict(turn, task, result.verdict);
}

function deathOf(task: Task, attempt: Attempt, result: AgentResult): Death | null {
  if (task.ending || task.claim) return null;
  if (result.death) return task.stoppedFor ?? result.death;
  const lacksVerdict = attempt.role === 'reviewer' && !result.verdict;
  return lacksVerdict ? { cause: 'unknown', evidence: 'the reviewer gave no readable verdict' } : null;
}

/** Keeps what the worker said, and the conversation in which it can be asked for more. */
function keepAccount(task: Task, attempt: Attempt, result: AgentResult): void {
  const { death, agent } = attempt;
  if (!death) task.summary = (task.claim?.blocked === false && task.claim.text) || result.summary;
  const briefed = attempt.working || (attempt.resumed && task.conversation?.briefed === true);
  // A conversation that never got past a limit holds nothing but errors.
  const isWorthless = death !== null && (spoilsConversation(death) || (isOutage(death.cause) && !briefed));
  if (isWorthless) task.conversation = null;
  else if (result.conversation) task.conversation = { agent, briefed, ...result.conversation };
}
