import { attributed, noteHealthy, noteOutage } from '../account/outage.ts';
import { type Death, isOutage, spoilsConversation } from '../death.ts';
import type { Decision } from '../decision.ts';
import type { AgentResult, Progress } from '../jobs.ts';
import { dollars, tail } from '../text/format.ts';
import { countAttempt, countSpending } from './cost.ts';
import { askPerson, close } from './ending.ts';
import { budgetOf } from './limits.ts';
import { announceOverdue, clearOverdue } from './overdue.ts';
import type { Claim, Ending, PhaseOf } from './phase.ts';
import { slotOf } from './phase.ts';
import { recover } from './recovery.ts';
import { saveForGate, saveUnfinished } from './steps.ts';
import type { Attempt, Task } from './task.ts';
import { latestAttempt } from './task.ts';
import { onVerdict } from './verdict.ts';

type Running = PhaseOf<'running'>;

export function stopAgent({ phase }: Task, death: Death): void {
  if (phase.kind !== 'running' || phase.job.stop) return;
  phase.job.stop = true;
  phase.stoppedFor = death;
}

export function onProgress(decision: Decision, task: Task, progress: Progress): void {
  const attempt = latestAttempt(task);
  absorb(decision, task, attempt, progress);
  if (progress.overdue) announceOverdue(decision, task, attempt, progress.overdue);
  else if (progress.working) clearOverdue(decision, task, attempt);
  const budget = budgetOf(decision.rules(task), task);
  if (budget !== null && task.tally.usd >= budget) {
    stopAgent(task, {
      cause: 'budget',
      evidence: `spent ${dollars(task.tally.usd)} of budget_usd (${dollars(budget)})`,
    });
  }
}

/** Progress is reported as totals, so a report that comes twice changes nothing. */
function absorb(decision: Decision, task: Task, attempt: Attempt, progress: Progress): void {
  const slot = slotOf(task);
  if (slot) slot.recovering = false;
  countSpending(decision, task, attempt, progress);
  for (const message of task.messages) {
    if (progress.heard.includes(message.id)) message.heardBy ??= attempt.number;
  }
  attempt.failedEdits = progress.failedEdits;
  if (progress.editWarnings > attempt.editWarnings) {
    attempt.editWarnings = progress.editWarnings;
    decision.note(task, 'failed_edits', 'three edits in a row have failed, and the agent has been warned');
  }
  if (progress.working && !attempt.working) {
    attempt.working = true;
    noteHealthy(decision, task, attempt.agent);
  }
}

export function onAgentEnded(decision: Decision, task: Task, phase: Running, result: AgentResult): void {
  const { slot, claim } = phase;
  const attempt = latestAttempt(task);
  const death = attributed(decision, task, attempt.agent, deathOf(phase, attempt, result));
  absorb(decision, task, attempt, { ...result, working: result.working || result.death === null });
  clearOverdue(decision, task, attempt);
  attempt.endedAt = decision.now;
  attempt.activity = result.activity;
  attempt.death = death;
  attempt.exitedAt = result.exitedAt;
  task.tally.ms += result.ranMs;
  countAttempt(decision, task, attempt);
  if (death && isOutage(death.cause) && slot) noteOutage(decision, task, attempt.agent, death.cause, death);
  // A probe keeps its place until its death has been weighed, so that no second one starts.
  if (slot && !slot.probe) slot.agent = null;
  if (attempt.role === 'worker') keepWords(task, attempt, claim, result);

  const ending = endingAfter(phase, attempt, result);
  if (ending && death) attempt.recovery = ending.state;
  if (attempt.role === 'worker') {
    if (death || ending) saveUnfinished(task, 'running', ending);
    else saveForGate(task);
  } else if (ending) close(decision, task, ending);
  else if (death || !result.verdict) recover(decision, task, false);
  else onVerdict(decision, task, result.verdict);
}

function endingAfter({ ending, claim }: Running, attempt: Attempt, result: AgentResult): Ending | null {
  const { survivors, needsClaim, summary } = result;
  if (survivors.length > 0) {
    const detail = `These processes could not be ended: ${survivors.join(', ')}. End them before you retry.`;
    return { state: 'escalated', reason: 'cleanup_failed', detail };
  }
  const question = claim?.blocked ? askPerson(attempt, claim.text) : null;
  const hasStoppedShort = needsClaim && !claim && !result.death;
  return ending ?? question ?? (hasStoppedShort ? stoppedShort(attempt, summary) : null);
}

/** The end of what it said is kept, since that is where a question stands. */
function stoppedShort(attempt: Attempt, words: string): Ending {
  const ending = askPerson(attempt, tail(words, 1_400));
  return { ...ending, detail: `It stopped without a .done file. It said: ${attempt.question || 'nothing'}` };
}

function deathOf({ ending, claim, stoppedFor }: Running, attempt: Attempt, result: AgentResult): Death | null {
  if (ending || claim) return null;
  if (result.death) return stoppedFor ?? result.death;
  const lacksVerdict = attempt.role === 'reviewer' && !result.verdict;
  return lacksVerdict ? { cause: 'unknown', evidence: 'the reviewer gave no readable verdict' } : null;
}

/** Keeps what the worker said, and the conversation in which it can be asked for more. */
function keepWords(task: Task, attempt: Attempt, claim: Claim | null, result: AgentResult): void {
  const { death, agent } = attempt;
  if (!death) task.summary = (claim?.blocked === false && claim.text) || result.summary;
  const briefed = attempt.working || (attempt.resumed && task.conversation?.briefed === true);
  // A conversation that never got past a limit holds nothing but errors.
  const isWorthless = death !== null && (spoilsConversation(death) || (isOutage(death.cause) && !briefed));
  if (isWorthless) task.conversation = null;
  else if (result.conversation) task.conversation = { agent, briefed, ...result.conversation };
}
