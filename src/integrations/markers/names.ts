import { attemptId, isMadeUp, parseOutsideId, splitId } from '../../core/ids.ts';
import { type Attempt, lastWorker, type Task } from '../../core/task/task.ts';
import { digest } from '../../platform/system/files.ts';

const INPUTS = ['done', 'escalate', 'done.clear'] as const;
const VIEWS = ['done.notified', 'done.merging', 'failed', 'retry_count'] as const;
export type Kind = (typeof INPUTS)[number] | (typeof VIEWS)[number];

/** A name that starts with a dot is an editor's, or a file on its way to being renamed. */
const MARKER = new RegExp(`^([^.].*?)\\.(${[...INPUTS, ...VIEWS].join('|').replaceAll('.', '\\.')})$`, 'is');

/** A file in `events/`. */
export interface MarkerFile {
  file: string;
  /** The id, as it is spelt there. */
  name: string;
  kind: Kind;
  task: string;
  attempt: number | null;
}

export function parseName(file: string): MarkerFile | null {
  const [, name, kind] = MARKER.exec(file) ?? [];
  if (!name || !kind) return null;
  const { task, attempt } = splitId(name.trim());
  const parts = attempt === 0 ? { task: safeId(name), attempt: null } : { task: safeId(task), attempt };
  return { file, name, kind: kind.toLowerCase() as Kind, ...parts };
}

/** A file name may not be a valid task id, for example in Korean. Such a name gets a generated id. */
function safeId(id: string): string {
  try {
    return isMadeUp(id) ? id : parseOutsideId(`${id}.1`).task;
  } catch {
    return `marker-${digest(id.normalize()).slice(0, 10)}`;
  }
}

export function isInput({ kind }: MarkerFile): boolean {
  return INPUTS.some((input) => input === kind);
}

/** The id that an attempt's files have: in the form of its own marker, or of the one before, or of `--id`. */
export function nameOf(task: Task, attempt: Attempt | undefined = lastWorker(task)): string {
  if (attempt?.marker !== undefined) return attempt.marker;
  const number = attempt?.number ?? task.spec.firstAttempt;
  const earlier = task.attempts.findLast((each) => each.marker !== undefined && each.number < number)?.marker;
  const isNumbered = earlier === undefined ? task.spec.numbered : splitId(earlier).attempt !== null;
  return isNumbered ? attemptId(task.id, number) : task.id;
}

/** A bare id means the latest attempt. */
export function isAbout(file: MarkerFile, task: Task, attempt: Attempt | undefined): boolean {
  if (file.attempt === null) return attempt === lastWorker(task);
  return file.name === attempt?.marker || file.attempt === (attempt?.number ?? task.spec.firstAttempt);
}
