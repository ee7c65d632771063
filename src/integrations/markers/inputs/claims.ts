import type { Marker } from '../../../core/events.ts';
import { NOBODY } from '../../../core/notice.ts';
import { effectOf } from '../../../core/task/markers.ts';
import { stateOf } from '../../../core/task/phase.ts';
import { lastWorker } from '../../../core/task/task.ts';
import type { Folder, Stats } from '../folder.ts';
import { isAbout, type MarkerFile } from '../names.ts';
import { completions, type TaskSnapshot } from '../task-snapshot.ts';
import { isClearOf } from './clears.ts';
import { type Content, readContent } from './content.ts';

/** How long to wait after a change, since a file is created first and written afterwards. */
const SETTLE_MS = 50;
/** A file that looks incomplete is checked again until the timeout, and then accepted as it is. */
const UNFINISHED = { lookMs: 100, timeoutMs: 10_000 };
const BACKLOG_AGE_MS = 86_400_000;

export interface Claim extends Marker {
  team: string | undefined;
}

export interface ClaimContext {
  folder: Folder;
  /** When heeler first saw this directory. */
  since: number;
  /** The files that were open for writing, and when that was. */
  writers(): { files: Set<string>; at: number };
  log(name: string, text: string): void;
}

interface Found extends MarkerFile {
  stats: Stats;
}

/**
 * Goes through a task's `.done` and `.escalate` files, oldest attempt first, and removes those already handled.
 * Returns the first new one, or how soon to check again one that is still being written.
 */
export function nextClaim(context: ClaimContext, snapshot: TaskSnapshot): Claim | { againIn: number } | null {
  const { folder } = context;
  const found = [...folder.of(snapshot.id, 'done'), ...folder.of(snapshot.id, 'escalate')]
    .flatMap((file): Found[] => {
      const stats = folder.stat(file);
      return stats ? [{ ...file, stats }] : [];
    })
    .sort((a, b) => (a.attempt ?? 0) - (b.attempt ?? 0) || b.stats.mtimeMs - a.stats.mtimeMs);
  for (const file of found.filter((each) => !isCurrent(each, snapshot))) {
    const content = readContent(folder.path(file), file.stats.size);
    const claim = claimOf(context, snapshot, file, content);
    const isSeen = claim.isBacklog && isClearOf(folder.stat(folder.beside(file, 'done.clear')), file.stats);
    const effect = isSeen ? 'spent' : snapshot.task ? effectOf(snapshot.task, claim) : 'reopen';
    if (content.isOwn || effect === 'spent') retire(context, snapshot, file, content);
    else if (effect !== 'wait') return unfinished(context, file, content) ?? claim;
  }
  return null;
}

/** Whether the file describes an ending that is still current. */
function isCurrent(file: MarkerFile, snapshot: TaskSnapshot): boolean {
  const { task } = snapshot;
  if (!task) return false;
  if (file.kind === 'escalate') return stateOf(task) === 'escalated' && isAbout(file, task, lastWorker(task));
  return completions(snapshot).some(({ attempt }) => isAbout(file, task, attempt));
}

function claimOf(
  { folder, since }: ClaimContext,
  { id, task, notices }: TaskSnapshot,
  file: Found,
  content: Content,
): Claim {
  const { ctimeMs, mtimeMs } = file.stats;
  const wasNotified = (folder.stat(folder.beside(file, 'done.notified'))?.ctimeMs ?? Infinity) < since;
  const isOld = ctimeMs < since && (mtimeMs < since - BACKLOG_AGE_MS || wasNotified);
  // A marker that was touched before its notice was acknowledged is not a new claim.
  const isCovered = task && stateOf(task) === 'done' && ctimeMs <= (notices.at(-1)?.settled_at ?? 0);
  return {
    task: id,
    name: file.name,
    attempt: file.attempt,
    blocked: file.kind === 'escalate',
    text: content.text || (file.kind === 'escalate' ? `its team left ${file.file}, with no reason in it` : ''),
    team: content.team,
    writtenAt: isCovered ? 0 : Math.floor(ctimeMs),
    isBacklog: isOld && (!task || task.owners.includes(NOBODY)),
    failures: task ? 0 : failuresSoFar(folder, id),
  };
}

/** The failures that the user's scripts counted before heeler knew the task, under any attempt id. */
function failuresSoFar(folder: Folder, id: string): number {
  const counts = folder.of(id, 'retry_count').map((file) => {
    const { text } = readContent(folder.path(file), folder.stat(file)?.size ?? 0);
    return /^\d+$/.test(text) ? Number(text) : 0;
  });
  return Math.max(0, ...counts);
}

function unfinished(context: ClaimContext, file: Found, { isCutShort }: Content): { againIn: number } | null {
  const age = context.folder.now() - file.stats.ctimeMs;
  if (Math.abs(age) < SETTLE_MS) return { againIn: SETTLE_MS - age };
  if (Math.abs(age) >= UNFINISHED.timeoutMs) return null;
  const { files, at } = context.writers();
  // It may have been opened after the writers were listed, or have grown since it was read.
  const hasMoved = (age > 0 && file.stats.ctimeMs > at) || context.folder.stat(file)?.size !== file.stats.size;
  return isCutShort || hasMoved || files.has(file.file) ? { againIn: UNFINISHED.lookMs } : null;
}

/** Deletes the file if heeler wrote it or has stored its text. Otherwise archives it. */
function retire({ folder, log }: ClaimContext, { task }: TaskSnapshot, file: Found, { isOwn }: Content): void {
  const isTaken = task?.attempts.some(
    ({ marker, endedAt }) => marker === file.name && file.stats.mtimeMs < (endedAt ?? 0) + 1,
  );
  if (file.kind === 'done') folder.remove(folder.beside(file, 'done.notified'));
  if (task && (isOwn || isTaken)) folder.remove(file);
  else {
    folder.archive(file);
    log(file.name, `${file.file} is archived: it says nothing new${task ? ` of a task that is ${stateOf(task)}` : ''}`);
  }
}
