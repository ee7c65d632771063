import { statSync } from 'node:fs';
import { iso } from '../../../app/operations/views.ts';
import { attemptId } from '../../../core/ids.ts';
import { hasEnded, roleOf, stateOf } from '../../../core/task/phase.ts';
import { type Attempt, lastWorker, type Task, workersOf } from '../../../core/task/task.ts';
import { isTable, parseJson, readTextFile } from '../../../platform/system/text.ts';
import { orNull, publish } from '../disk.ts';
import { SIGNATURE, teamIn } from '../inputs/content.ts';
import { nameOf } from '../names.ts';

type Table = Record<string, unknown>;
type Entries = Record<string, Table | undefined>;

/** `task-timers.json`, which other programs write too. Its entries are at the top level, or under `tasks`. */
export class Timers {
  private cached: { stamp: string; document: Table } | null = null;

  constructor(private readonly path: string) {}

  /** The team in the entry that another dispatcher wrote for one of these ids. */
  teamOf(...ids: string[]): string | undefined {
    const entries = this.readable();
    return ids.map((id) => teamIn(entries[id])).find(Boolean);
  }

  /** The attempts that heeler has shown as under way. */
  open(): string[] {
    return Object.entries(this.readable()).flatMap(([id, entry]) =>
      entry?.written_by === SIGNATURE.written_by && ['running', 'checking'].includes(String(entry.status)) ? id : [],
    );
  }

  show(tasks: Task[]): void {
    if (tasks.length === 0) return;
    const document = this.read();
    const entries = entriesOf(document);
    let hasChanged = false;
    for (const task of tasks) {
      for (const attempt of workersOf(task)) {
        const name = nameOf(task, attempt);
        // A bare id stands for the latest attempt.
        const id = name === task.id && attempt !== lastWorker(task) ? attemptId(task.id, attempt.number) : name;
        const known = Object.hasOwn(entries, id) ? entries[id] : undefined;
        const entry = { ...known, ...entryOf(task, attempt, id, known) };
        hasChanged ||= JSON.stringify(entry) !== JSON.stringify(known);
        entries[id] = entry;
      }
    }
    if (!hasChanged) return;
    this.cached = null;
    publish(this.path, `${JSON.stringify(document, null, 2)}\n`);
    this.cached = { stamp: this.stamp(), document };
  }

  private readable(): Entries {
    return orNull(() => entriesOf(this.read())) ?? {};
  }

  private read(): Table {
    const stamp = this.stamp();
    if (this.cached?.stamp === stamp) return this.cached.document;
    const document = parseJson<Table>((stamp && readTextFile(this.path).trim()) || '{}');
    if (!isTable(document)) throw new Error(`${this.path} is not a JSON object, and is left as it is`);
    this.cached = { stamp, document };
    return document;
  }

  private stamp(): string {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
  }
}

function entriesOf(document: Table): Entries {
  return (isTable(document.tasks) ? document.tasks : document) as Entries;
}

function entryOf(task: Task, attempt: Attempt, id: string, known: Table | undefined): Table {
  // If heeler did not watch the work, keep the start time that its dispatcher wrote.
  const isUnwatched = attempt.activity === null && attempt.marker !== undefined && attempt.endedAt !== null;
  return {
    task_id: id,
    team: task.spec.team,
    status: statusOf(task, attempt),
    start_time: (isUnwatched && known?.start_time) || iso(attempt.startedAt),
    end_time: iso(attempt.endedAt),
    ...SIGNATURE,
  };
}

function statusOf(task: Task, attempt: Attempt): string {
  if (attempt.endedAt === null) return 'running';
  if (attempt.death) return 'died';
  const isLatest = attempt === lastWorker(task);
  if (isLatest && hasEnded(task)) return stateOf(task) === 'done' ? 'completed' : stateOf(task);
  if (isLatest && (stateOf(task) === 'checking' || stateOf(task) === 'merging' || roleOf(task) === 'reviewer'))
    return 'checking';
  if (attempt.question !== null) return 'escalated';
  return task.tally.failures > 0 ? 'failed' : 'completed';
}
