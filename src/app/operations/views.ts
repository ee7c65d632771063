import {
  type AttemptView,
  type CheckView,
  type EvidenceView,
  type LogView,
  type NoticeView,
  TaskBrief,
  type TaskView,
} from '../../contract/views.ts';
import { taskObstacle } from '../../core/account/availability.ts';
import type { Fleet } from '../../core/fleet.ts';
import { strandedBy } from '../../core/hosts/placement.ts';
import { attemptId, branchOf, noticeId } from '../../core/ids.ts';
import { queueKey } from '../../core/merge/state.ts';
import type { Context } from '../../core/rules.ts';
import { keyOf } from '../../core/task/checks.ts';
import { type Cost, costOf, isEstimated, paidBy } from '../../core/task/cost.ts';
import { landingOf } from '../../core/task/landing.ts';
import { endOf, outcomeOf } from '../../core/task/outcome.ts';
import { endedAtOf, jobOf, stateOf, type TaskState } from '../../core/task/phase.ts';
import { revisionOf } from '../../core/task/revision.ts';
import { type Attempt, mergedCommit, type Task, workersOf, workingAgent } from '../../core/task/task.ts';
import { listed } from '../../core/text/format.ts';
import { waitWords } from '../../core/text/pull-request.ts';
import type { NoticeRow } from '../../platform/store/notices.ts';
import type { LogEntry } from '../../platform/store/task-logs.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { findTask } from './call.ts';
import type { TaskRecords, Uses } from './services.ts';

type Standing = Pick<TaskView, 'state' | 'reason' | 'detail' | 'resume_at' | 'resume_is_probe'>;

export function iso(time: number): string;
export function iso(time: number | null): string | null;
export function iso(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}

export function rounded(usd: number): number;
export function rounded(usd: number | null): number | null;
export function rounded(usd: number | null): number | null {
  return usd === null ? null : Number(usd.toFixed(6));
}

export function costView({ usd, knownUsd }: Cost): Pick<TaskView, 'cost_usd' | 'known_cost_usd'> {
  return { cost_usd: rounded(usd), known_cost_usd: rounded(knownUsd) };
}

export function attemptView(task: Task, attempt: Attempt): AttemptView {
  return {
    id: attemptId(task.id, attempt.number),
    agent: attempt.agent,
    host: attempt.host ?? null,
    outcome: outcomeOf(task, attempt),
    question: attempt.question,
    cause: attempt.death?.cause ?? null,
    evidence: attempt.death?.evidence ?? null,
    recovery: attempt.recovery,
    resumed: attempt.resumed,
    failed_edit_warnings: attempt.editWarnings,
    started_at: iso(attempt.startedAt),
    ended_at: iso(endOf(attempt)),
    cost_usd: rounded(attempt.usd),
    cost_is_estimate: isEstimated([attempt]),
    tokens: attempt.activity?.tokens ?? null,
  };
}

export function taskView(task: Task, fleet: Fleet, context: Context): TaskView {
  const { id, spec, merged } = task;
  const attemptsOf = (role: Attempt['role']): AttemptView[] =>
    task.attempts.filter((attempt) => attempt.role === role).map((attempt) => attemptView(task, attempt));
  return {
    id,
    title: spec.title,
    ...standingOf(task, fleet, context),
    overall: task.overall,
    proof: task.assessment.proof?.kind ?? null,
    landing: landingOf(task),
    pull: pullView(task),
    revision: revisionOf(task),
    plan: spec.plan ?? null,
    retry_count: task.tally.failures,
    branch: spec.sharedDir === null ? branchOf(id) : null,
    commit: task.work?.commit ?? null,
    worktree: task.worktree,
    attempts: attemptsOf('worker'),
    reviews: attemptsOf('reviewer'),
    checks: checksOf(task),
    evidence: evidenceOf(task),
    agent: spec.agent,
    working_agent: workingAgent(task),
    team: spec.team,
    host: task.host ?? null,
    attached: spec.attached !== null,
    priority: spec.priority,
    repo: spec.checkout,
    target: spec.target,
    after: task.parents.map((parent) => parent.id),
    merged_commit: mergedCommit(task),
    pull_request: merged && 'url' in merged ? merged.url : (task.pull?.url ?? null),
    issue: spec.issue?.url ?? null,
    changed_files: task.work?.files ?? [],
    leftovers: [
      ...task.kept.map(({ what, place }) => ({ what, kept_at: place })),
      ...task.dropped.map((what) => ({ what, kept_at: null })),
    ],
    summary: task.summary,
    messages: task.messages.map(({ text, heardBy }) => ({
      text,
      heard_by: heardBy === null ? null : attemptId(id, heardBy),
    })),
    ...costView(costOf(task.attempts)),
    cost_is_estimate: isEstimated(task.attempts),
    paid_by: paidBy(task),
    created_at: iso(task.createdAt),
    ended_at: iso(endedAtOf(task)),
  };
}

/** Returns a function that makes task views, all for the same moment. */
export function viewer({ engine }: Uses<'engine'>): (task: Task) => TaskView {
  const context = engine.context();
  return (task) => taskView(task, engine.fleet, context);
}

/** The task as it stands now. */
export async function viewOf(services: TaskRecords, { id }: Pick<Task, 'id'>): Promise<TaskView> {
  const task = await findTask(services, id);
  return viewer(services)(task);
}

export async function viewsOf(services: TaskRecords, ids: string[]): Promise<TaskView[]> {
  const tasks = await Promise.all(ids.map((id) => findTask(services, id)));
  return tasks.map(viewer(services));
}

export function briefOf(view: TaskView): TaskBrief {
  return TaskBrief.parse(view);
}

/** A line of `heeler ls`. It is no public JSON, and costs far less to make and to send than a whole view. */
export interface TaskRow
  extends Pick<TaskView, 'id' | 'title' | 'overall' | 'landing' | 'pull' | 'repo' | 'cost_usd' | 'known_cost_usd'>,
    Omit<Standing, 'detail' | 'resume_is_probe'> {
  agent: string;
  tries: number;
  createdAt: number;
}

export function taskRow(task: Task, fleet: Fleet, context: Context): TaskRow {
  const { state, reason, resume_at } = standingOf(task, fleet, context);
  return {
    id: task.id,
    title: task.spec.title,
    state,
    reason,
    resume_at,
    overall: task.overall,
    landing: landingOf(task),
    pull: pullView(task),
    repo: task.spec.checkout,
    agent: workingAgent(task),
    tries: workersOf(task).length,
    createdAt: task.createdAt,
    ...costView(costOf(task.attempts)),
  };
}

function pullView({ pull, phase, tally }: Task): TaskView['pull'] {
  if (!pull) return null;
  const { ci, review, waitsFor, strangers } = pull.status;
  const waits_for = phase.kind === 'in_review' ? waitsFor : null;
  return { number: pull.number, ci, review, waits_for, rounds: tally.rounds ?? 0, not_heard: strangers };
}

function evidenceOf({ assessment: { proof, doubts, untried } }: Task): EvidenceView {
  return {
    proof_detail: proof?.detail ?? null,
    only_fails_to_load: proof?.onlyFailsToLoad ?? false,
    doubts: doubts.map(({ text, detail, clearedBy }) => ({
      text,
      detail: detail ?? null,
      cleared_by: clearedBy ?? null,
    })),
    not_tried: untried,
  };
}

function checksOf({ results, gate, tally }: Task): CheckView[] {
  const notRun = gate.checks.filter((check) => !results.some((result) => keyOf(result) === keyOf(check)));
  return [...results, ...notRun.map((check) => ({ ...check, status: 'not_run' as const, output: '', ms: null }))].map(
    ({ name, run, dir, status, output, ms }) => ({
      name: maskShapes(name),
      run: run && maskShapes(run),
      dir: dir ?? null,
      status,
      output,
      failures: tally.failuresByCheck[name] ?? 0,
      duration_ms: ms,
    }),
  );
}

/** A pause is the account's state, not each task's, so a queued task is seen to be waiting only when it is looked at. */
export function standingOf(task: Task, fleet: Fleet, context: Context): Standing {
  const [{ phase }, state] = [task, stateOf(task)];
  const standing = (reason: string | null, detail: string | null, until: number | null = null): Standing => ({
    state,
    reason,
    detail,
    resume_at: iso(until),
    resume_is_probe: false,
  });
  if (phase.kind === 'ended') return standing(phase.ending.reason, maskShapes(phase.ending.detail) || null);
  const { absence } = (phase.kind === 'merging' && fleet.queues.get(queueKey(task))) || task;
  if (absence) return standing('blocked', `it waits: ${absence.why}`);
  if (phase.kind === 'in_review') return standing(null, waitWords(task));
  if (phase.kind === 'backoff') return standing('backoff', 'backing off after a death', phase.job.notBefore);
  if (task.openedBy && phase.kind === 'waiting')
    return standing('opened', 'a person is in its workspace, by `heeler open`');
  const parents = task.parents.filter(({ result }) => !result).map(({ id }) => id);
  if (parents.length > 0) return standing('dependency', `waits for ${listed(parents)}`);
  const blocked = phase.kind === 'merging' && fleet.queues.get(queueKey(task))?.blocked;
  if (blocked) return standing('blocked', `the merge waits: ${blocked}`);

  const job = phase.kind === 'merging' ? fleet.queues.get(queueKey(task))?.job : jobOf(task);
  if (job?.kind === 'verify' && job.trial.side === 'oldTests')
    return standing(null, 'the old tests are run on the new code');
  if (job?.kind === 'verify' && job.trial.side === 'oldCode')
    return standing(null, 'the tests are run on the old code');
  if (job?.kind === 'verify' && job.trial.alone)
    return standing(null, `${maskShapes(job.trial.checks.at(-1)?.name ?? '')} has failed, and is run again, alone`);

  const stranded = strandedBy(fleet, task);
  if (stranded !== null) {
    return {
      ...standing('no_host', `no host can go on with it (${stranded})`),
      ...(state === 'queued' && { state: 'waiting' }),
    };
  }
  if (state === 'queued' && fleet.hosts.get(task.spec.pin ?? '')?.isDraining)
    return standing('draining', `${task.spec.pin} is draining`);
  const obstacle = state === 'queued' ? taskObstacle(fleet, task, context) : null;
  if (!obstacle) return standing(null, null);
  if (obstacle.cause === 'manual') return standing('paused', 'held by `heeler pause`');
  return {
    ...standing(obstacle.cause, `paused: ${obstacle.cause}`, obstacle.until),
    state: 'waiting',
    resume_is_probe: obstacle.isProbe ?? false,
  };
}

/** The states under which tasks that are shown in these may be stored: see `standingOf`. */
export function storedStates(shown: TaskState[]): TaskState[] {
  return shown.includes('waiting') ? [...shown, 'queued'] : shown;
}

export function noticeView({ seq, task_id, repo, kind, state, text, created_at }: NoticeRow): NoticeView {
  return { id: noticeId(seq), task_id, repo, kind, state, text, created_at: iso(created_at) };
}

export function logView({ at, ...entry }: LogEntry): LogView {
  return { at: iso(at), cursor: at, ...entry };
}
