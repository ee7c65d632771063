import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { iso } from '../../../app/operations/views.ts';
import { required } from '../../../core/errors.ts';
import { splitId } from '../../../core/ids.ts';
import { type Attempt, type Task, workersOf } from '../../../core/task/task.ts';
import { oneLine } from '../../../core/text/format.ts';
import type { AuditRow } from '../../../platform/audit/trail.ts';
import type { Layout } from '../../../platform/config/marker-layout.ts';
import { readPart, sizeOf } from '../../../platform/system/files.ts';
import { maskShapes } from '../../../platform/system/secrets.ts';
import { nameOf } from '../names.ts';

/** More than a daemon can have logged without recording it before a crash. */
const TAIL_BYTES = 1024 * 1024;

/** An append-only file of lines. Lines that cannot be written are retried at the next flush. */
class LineLog {
  private waiting: string[] = [];
  private tail: string | undefined;

  constructor(private readonly path: string) {}

  /** Whether the text is in the last lines that the previous daemon wrote. */
  wasLoggedEarlier(text: string): boolean {
    this.tail ??= this.end(TAIL_BYTES);
    return this.tail.includes(text);
  }

  add(line: string): void {
    this.waiting.push(line);
  }

  flush(): void {
    if (this.waiting.length === 0) return;
    const isMidLine = /[^\n]/.test(this.end(1));
    mkdirSync(dirname(this.path), { recursive: true });
    appendFileSync(this.path, `${isMidLine ? '\n' : ''}${this.waiting.join('\n')}\n`);
    this.waiting = [];
  }

  private end(bytes: number): string {
    const size = sizeOf(this.path);
    return size === 0 ? '' : readPart(this.path, Math.max(0, size - bytes), Math.min(size, bytes)).toString();
  }
}

/** The three files in `logs/`. */
export class Logs {
  private readonly deaths: LineLog;
  private readonly audit: LineLog;
  private readonly steps: LineLog;
  private readonly loggedDeaths = new Set<string>();

  /** Deaths up to `deathsUntil` were logged by earlier daemons. */
  constructor(
    { logs }: Layout,
    private readonly deathsUntil: number,
  ) {
    this.deaths = new LineLog(join(logs, 'watchdog-deaths.jsonl'));
    this.audit = new LineLog(join(logs, 'audit-trail.jsonl'));
    this.steps = new LineLog(join(logs, 'done-protocol.log'));
  }

  step(name: string, text: string): void {
    this.steps.add(`[${new Date().toISOString()}] ${oneLine(`${name}: ${text}`, 500)}`);
  }

  /** Returns the time of the latest new death, or 0. */
  addDeaths(task: Task): number {
    let latest = 0;
    for (const attempt of workersOf(task)) {
      if (!attempt.death || attempt.death.blameless || (attempt.endedAt ?? 0) <= this.deathsUntil) continue;
      const line = deathLine(task, attempt);
      const key = `${task.id} ${attempt.number} ${attempt.endedAt}`;
      if (!this.loggedDeaths.has(key) && !this.deaths.wasLoggedEarlier(line)) this.deaths.add(line);
      this.loggedDeaths.add(key);
      latest = Math.max(latest, attempt.endedAt ?? 0);
    }
    return latest;
  }

  addAudit({ at, ...row }: AuditRow, task: Task | undefined): void {
    const attempt = task && workersOf(task).find(({ number }) => number === splitId(row.attempt_id ?? '').attempt);
    // As in `heeler audit`, changed files are logged only for an agent that reports no tool calls.
    const isReported = Object.keys(attempt?.activity?.callsByTool ?? {}).length > 0;
    if ((row.kind === 'change' && isReported) || this.audit.wasLoggedEarlier(row.id)) return;
    const task_id = task ? nameOf(task, attempt) : row.task_id;
    this.audit.add(JSON.stringify({ schema_version: 2, timestamp: iso(at), ...row, task_id }));
  }

  flush(): void {
    for (const log of [this.audit, this.deaths, this.steps]) log.flush();
  }
}

function deathLine(task: Task, attempt: Attempt): string {
  const { cause, evidence, silentMs = 0 } = required(attempt.death, 'the death');
  const age = Math.round(silentMs / 1_000);
  return JSON.stringify({
    task_id: nameOf(task, attempt),
    team: task.spec.team,
    reason: cause === 'heartbeat_stale' ? `${cause}_${age}s` : cause,
    timestamp: iso(attempt.endedAt),
    heartbeat_age_s: age,
    evidence: maskShapes(evidence),
  });
}
