import { iso } from '../../../app/operations/views.ts';
import { noticeId } from '../../../core/ids.ts';
import { endingOf, stateOf } from '../../../core/task/phase.ts';
import { type Attempt, lastWorker, type Task, unresolved, workersOf } from '../../../core/task/task.ts';
import { checkOutcome } from '../../../core/text/notices.ts';
import { maskDeep, maskShapes } from '../../../platform/system/secrets.ts';
import type { Folder } from '../folder.ts';
import { readContent, SIGNATURE } from '../inputs/content.ts';
import { isAbout, type Kind, type MarkerFile, nameOf } from '../names.ts';
import { completions, type EndingNotice, type KnownSnapshot } from '../task-snapshot.ts';

/** Brings a task's files in `events/` up to date. Doing so twice changes nothing. */
export function showMarkers(folder: Folder, snapshot: KnownSnapshot): void {
  const { task } = snapshot;
  const name = nameOf(task);
  for (const notice of completions(snapshot)) showCompletion(folder, task, notice);
  const latest = snapshot.notices.at(-1);
  if (stateOf(task) === 'escalated' && latest?.isOpen) showEscalation(folder, task, latest);

  const isMerging = stateOf(task) === 'merging';
  if (isMerging) folder.write(name, 'done.merging', '');
  else for (const file of folder.of(task.id, 'done.merging')) folder.remove(file);

  const counted = find(folder, task, 'retry_count', lastWorker(task));
  // Leave the count that the user's scripts wrote until heeler has a count of its own.
  if (task.tally.failures > 0 || (counted && task.retriedAt > 0))
    folder.write(name, 'retry_count', `${task.tally.failures}\n`);
}

/** Replaces the failed attempt's claim by the gate's findings. `task` is as the failure left it. */
export function showFailure(folder: Folder, task: Task): void {
  const attempt = workersOf(task).findLast(({ endedAt, death }) => endedAt !== null && !death);
  const findings = unresolved(task).map(
    (result) =>
      `${checkOutcome(result)}\n${result.run === null ? '' : `$ ${result.run}\n`}${result.output.trimEnd()}\n`,
  );
  folder.write(nameOf(task, attempt), 'failed', maskShapes(findings.join('\n')));
  folder.write(nameOf(task, attempt), 'retry_count', `${task.tally.failures}\n`);
}

/** Whether the latest verdict is a failure. Used to write the files that a crash left unwritten. */
export function hasFailed(task: Task): boolean {
  const reason = endingOf(task)?.reason;
  const isRedone = task.overall === 'FAIL' && ['queued', 'waiting', 'running'].includes(stateOf(task));
  return unresolved(task).length > 0 && (isRedone || reason === 'max_failures' || reason === 'cannot_dispatch');
}

function showCompletion(folder: Folder, task: Task, notice: EndingNotice): void {
  const claim = find(folder, task, 'done', notice.attempt);
  const name = claim?.name ?? nameOf(task, notice.attempt);
  const has = (kind: Kind): MarkerFile | undefined => folder.of(task.id, kind).find((file) => file.name === name);
  if (!claim) folder.write(name, 'done', json(task, name, notice, { summary: task.summary }));
  folder.remove(has('failed'));
  if (notice.state === 'delivered' && !has('done.notified'))
    folder.write(name, 'done.notified', `${new Date().toISOString()} ${noticeId(notice.seq)}\n`);
}

function showEscalation(folder: Folder, task: Task, notice: EndingNotice): void {
  const known = find(folder, task, 'escalate', lastWorker(task));
  const size = folder.stat(known)?.size;
  const isFromTeam = known && size !== undefined && !readContent(folder.path(known), size).isOwn;
  if (isFromTeam && endingOf(task)?.reason === 'blocked') return;
  if (isFromTeam) folder.archive(known);
  const name = known?.name ?? nameOf(task);
  const fields = {
    reason: endingOf(task)?.reason,
    detail: endingOf(task)?.detail,
    unresolved: unresolved(task).map(({ name, run, status, output }) => ({ name, run, status, output })),
  };
  folder.write(name, 'escalate', json(task, name, notice, fields));
}

function find(folder: Folder, task: Task, kind: Kind, attempt: Attempt | undefined): MarkerFile | undefined {
  return folder.of(task.id, kind).find((file) => isAbout(file, task, attempt));
}

function json(task: Task, name: string, notice: EndingNotice, fields: object): string {
  const { overall, spec, tally } = task;
  const facts = { task_id: name, team: spec.team, overall, retry_count: tally.failures, ...fields };
  const origin = { notice: noticeId(notice.seq), timestamp: iso(notice.created_at), ...SIGNATURE };
  return `${JSON.stringify(maskDeep({ ...facts, ...origin }, maskShapes), null, 2)}\n`;
}
