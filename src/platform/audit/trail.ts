import { resolve } from 'node:path';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import { attemptId } from '../../core/ids.ts';
import { attemptNumber, type Task } from '../../core/task/task.ts';
import { clip } from '../../core/text/format.ts';
import type { FinishedCall } from '../../core/watchdog/observation.ts';
import type { Change } from '../git/changes.ts';
import type { Store } from '../store/store.ts';
import { type Database, inBatches, type Tables } from '../store/tables.ts';
import { fromMachineTime } from '../system/clock.ts';
import { digest } from '../system/files.ts';

/** Each write is durable and therefore slow, so records are written in batches. */
const FLUSH_MS = 500;
const MOST_CHANGES = 10_000;
/** PostgreSQL refuses to index more than about 2,700 bytes. */
const LONGEST_PATH = 800;

export type AuditRow = Tables['audit'];

/** The task that a record belongs to. */
export type Subject = Pick<AuditRow, 'task_id' | 'attempt_id' | 'team' | 'repo'>;

export function subjectOf(task: Task): Subject {
  return {
    task_id: task.id,
    attempt_id: attemptId(task.id, attemptNumber(task)),
    team: task.spec.team,
    repo: task.spec.sharedDir ?? task.spec.homeCheckout ?? task.spec.checkout,
  };
}

export interface AuditFilter {
  task?: string;
  attempt?: string;
  team?: string;
  /** A path in that checkout, or anywhere if `repo` is null. */
  file?: { path: string; absolute: string; repo: string | null };
  kinds: AuditRow['kind'][];
}

/** The record of each file edit, and of each shell command that `auditedCommand` selects. */
export class AuditTrail {
  /** Called with new records, in the transaction that stores them. After a crash it may get a record again. */
  onStored: ((rows: AuditRow[], transaction: Database) => Promise<void>) | null = null;
  private readonly oneAtATime = pLimit(1);
  private waiting: AuditRow[] = [];
  private timer: NodeJS.Timeout | undefined;

  private readonly database: Database;

  constructor(private readonly store: Store) {
    this.database = store.database;
  }

  /** `run` and the call's id identify a record, so adding it again changes nothing. */
  add(subject: Subject, run: string, calls: FinishedCall[]): void {
    for (const { id, tool, edits: file, command, outcome, at = Date.now() } of calls) {
      if (file === null && command === null) continue;
      this.keep({
        ...subject,
        id: keyOf(run, id),
        at,
        kind: file === null ? 'command' : 'edit',
        tool,
        outcome,
        file,
        command,
      });
    }
  }

  /** Records changed files, since shell edits and some agents report no edit calls. Each version is kept once. */
  addChanges(subject: Subject, changes: Change[]): void {
    for (const { path: file, after } of changes.slice(0, MOST_CHANGES)) {
      this.keep({
        ...subject,
        id: keyOf(`${subject.task_id} ${after}`, file),
        at: Date.now(),
        kind: 'change',
        tool: 'workspace',
        outcome: 'ok',
        file,
        command: null,
      });
    }
  }

  flush(): Promise<void> {
    return this.oneAtATime(async () => {
      const rows = this.waiting.slice();
      if (rows.length === 0) return;
      await this.database.transaction().execute(async (transaction) => {
        for (const batch of inBatches(rows)) {
          const insert = transaction
            .insertInto('audit')
            .values(batch)
            .onConflict((conflict) => conflict.doNothing());
          const { onStored } = this;
          if (onStored) await onStored(await insert.returningAll().execute(), transaction);
          else await insert.execute();
        }
      });
      this.waiting = this.waiting.slice(rows.length);
    });
  }

  /** The latest records that match, oldest first. */
  async find({ task, attempt, team, file, kinds }: AuditFilter, limit: number): Promise<AuditRow[]> {
    await this.flush();
    let query = this.database
      .selectFrom('audit')
      .selectAll()
      .where('kind', 'in', kinds)
      .orderBy('at', 'desc')
      .limit(limit);
    // This must match the condition of the partial index on calls, or the index is not used.
    if (!kinds.includes('change')) query = query.where((eb) => eb('kind', '<>', sql.lit('change')));
    if (task !== undefined) query = query.where('task_id', '=', task);
    if (attempt !== undefined) query = query.where('attempt_id', '=', attempt);
    // With a task or a file, the concatenation keeps the planner off the team's much larger index.
    if (team !== undefined)
      query = query.where((eb) => eb(task === undefined && !file ? 'team' : eb('team', '||', ''), '=', team));
    if (!file) return (await query.execute()).reverse();
    const inCheckout = query
      .where('file', '=', file.path)
      .$if(file.repo !== null, (inner) => inner.where('repo', '=', file.repo));
    const rows = [
      ...(await inCheckout.execute()),
      ...(file.path === file.absolute ? [] : await query.where('file', '=', file.absolute).execute()),
    ];
    return rows.sort((a, b) => a.at - b.at).slice(-limit);
  }

  /** The absolute paths that other tasks have edited since this one began, and it has not. */
  async editedOnlyByOthers(task: Task): Promise<Set<string>> {
    await this.flush();
    const edits = await this.database
      .selectFrom('audit')
      .select(['repo', 'file', 'task_id'])
      .distinct()
      .where('at', '>=', task.createdAt)
      .where('kind', '=', 'edit')
      .where('outcome', '=', 'ok')
      // The path of an edit outside its own directory is absolute.
      .where(({ eb, or }) => or([eb('repo', '=', subjectOf(task).repo), eb('file', 'like', '/%')]))
      .execute();
    const pathOf = ({ repo, file }: Pick<AuditRow, 'repo' | 'file'>): string => resolve(repo, file ?? '');
    const own = new Set(edits.filter(({ task_id }) => task_id === task.id).map(pathOf));
    return new Set(edits.map(pathOf).filter((path) => !own.has(path)));
  }

  /** Deletes old records, unless their task still exists. */
  async forget(before: number): Promise<void> {
    const remembered = this.database.selectFrom('tasks').select('id');
    await this.database.deleteFrom('audit').where('at', '<=', before).where('task_id', 'not in', remembered).execute();
  }

  private keep(row: AuditRow): void {
    const at = fromMachineTime(this.store.clock, row.at);
    this.waiting.push({ ...row, at, file: row.file && clip(row.file, LONGEST_PATH) });
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      // What could not be written stays, and goes with the next flush.
      this.flush().catch(() => {});
    }, FLUSH_MS);
  }
}

function keyOf(scope: string, name: string): string {
  return digest(`${scope}\n${name}`).slice(0, 24);
}
