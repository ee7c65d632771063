import { z } from '@hono/zod-openapi';
import { CHOICES } from '../app/operations/overview/choices.ts';
import { TASK_STATES } from '../core/task/phase.ts';

// The public JSON, as OpenAPI describes it and the page is typed by it. The compiler holds each route's answer to these.

const [text, count, flag] = [z.string(), z.int(), z.boolean()];
const time = z.iso.datetime();
const cost = z.number().nullable().describe('US dollars; null if it is unknown');
const knownCost = z.number().nullable().describe('The part of the cost that agents have reported');
const host = text.nullable().describe('Null on a single machine');
const counts = z.record(text, z.number());

export const TaskState = z.enum(TASK_STATES).openapi('TaskState');

export const Attempt = z
  .object({
    id: text,
    agent: text,
    host,
    cause: text.nullable().describe('Null unless it died'),
    evidence: text.nullable(),
    recovery: text.nullable(),
    resumed: flag,
    failed_edit_warnings: count,
    started_at: time,
    ended_at: time.nullable(),
    cost_usd: cost,
    tokens: z.object({ input: z.number(), output: z.number() }).nullable(),
  })
  .openapi('Attempt');

export const Check = z
  .object({
    name: text,
    run: text.nullable().describe('Null for a rule of the gate itself'),
    status: z.enum(['passed', 'failed', 'timed_out', 'cannot_run', 'fails_on_base', 'not_run']),
    output: text,
    failures: count,
  })
  .openapi('Check');

export const TaskBrief = z
  .object({
    id: text,
    title: text,
    state: TaskState,
    reason: text.nullable(),
    overall: z.enum(['PASS', 'FAIL', 'ESCALATE', 'UNCHECKED', 'ACCEPTED']).nullable(),
    resume_at: time.nullable(),
    agent: text,
    working_agent: text,
    team: text.nullable(),
    host,
    cost_usd: cost,
    known_cost_usd: knownCost,
    created_at: time,
  })
  .openapi('TaskBrief');

const runs = { attempts: z.array(Attempt), reviews: z.array(Attempt), ended_at: time.nullable() };

export const Task = TaskBrief.extend({
  ...runs,
  detail: text.nullable().describe('In words: why it escalated, or what it waits for'),
  retry_count: count,
  branch: text.nullable(),
  commit: text.nullable(),
  worktree: text.nullable(),
  checks: z.array(Check),

  attached: flag,
  priority: count,
  repo: text,
  target: text.nullable(),
  after: z.array(text),
  merged_commit: text.nullable(),
  pull_request: text.nullable(),
  changed_files: z.array(text),
  leftovers: z.array(z.object({ what: text, kept_at: text.nullable() })),
  summary: text,
  messages: z.array(z.object({ text, heard_by: text.nullable() })),
  paid_by: z.enum(['api_key', 'subscription']).nullable(),
}).openapi('Task');

export const Notice = z
  .object({
    id: text,
    task_id: text.nullable(),
    kind: z.enum(['done', 'escalated', 'cancelled', 'paused', 'blocked']),
    state: z.enum(['pending', 'delivered', 'acked', 'closed']),
    text,
    created_at: time,
  })
  .openapi('Notice');

const choices = z.array(z.enum(CHOICES)).describe('The actions that apply to the task as it stands');

export const TaskDetail = Task.extend({
  prompt: text,
  history: z.array(z.object({ at: time, text })),
  notices: z.array(Notice),
  live: z.object({ pid: count.nullable(), silent_ms: count, doing: text.nullable() }).nullable(),
  next: text.nullable(),
  choices,
}).openapi('TaskDetail');

export const InboxItem = z
  .object({ notice: Notice, task: z.union([Task, z.null()]), choices, holds_up: z.array(text) })
  .openapi('Matter');

const items = z.object({ total: count, oldest: z.array(InboxItem) });
export const Attention = z.object({ decisions: items, done: items, escalated_tasks: count }).openapi('Attention');

export const Working = TaskBrief.extend({
  doing: text,
  started_at: time.nullable(),
  attempts: count,
  last_sign_at: time.nullable(),
}).openapi('Working');

export const Activity = z
  .object({
    working: z.array(Working),
    queue: z.object({ total: count, first: z.array(TaskBrief.extend({ waits_for: text })) }),
  })
  .openapi('Activity');

export const Lane = TaskBrief.extend(runs).openapi('Lane');
export const Link = TaskBrief.extend({ after: z.array(text) }).openapi('Link');

export const Host = z
  .object({
    name: text,
    state: z.enum(['up', 'draining', 'gone']),
    running: count,
    concurrency: count,
    agents: z.array(text),
    version: text,
  })
  .openapi('Host');

export const Status = z
  .object({
    pid: count,
    version: text,
    home: text,
    started_at: time,
    host,
    hosts: z.array(Host),
    concurrency: count,
    tasks: counts,
    open_notices: count,
    agents: z.array(
      z.object({
        name: text,
        paused: text.nullable(),
        resume_at: time.nullable(),
        evidence: text.nullable(),
        running: count,
      }),
    ),
    teams: z.array(z.object({ name: text, state: z.enum(['busy', 'idle']), tasks: z.array(text) })),
    spent_today_usd: cost,
    known_spent_today_usd: z.number(),
    daily_budget_usd: z.number(),
    warnings: z.array(text),
  })
  .openapi('Status');

export const StatsRow = z
  .object({
    name: text.nullable(),
    outcomes: counts,
    attempts: count,
    causes: counts,
    tool_calls: count,
    mean_recover_ms: count.nullable(),
    mean_ack_ms: count.nullable(),
    cost_usd: cost,
    known_cost_usd: knownCost,
  })
  .openapi('StatsRow');

const rows = z.array(StatsRow);
export const Stats = z
  .object({ since: z.iso.date(), total: StatsRow, by_agent: rows, by_team: rows, by_day: rows })
  .openapi('Stats');

export const LogEntry = z
  .object({
    at: time,
    cursor: z.number().describe("The entry's place in the log, for `before` and `after`"),
    source: text,
    kind: z.enum(['note', 'said', 'call', 'result', 'output', 'fault']),
    text,
  })
  .openapi('LogEntry');

export const AuditRecord = z
  .object({
    schema_version: z.literal(2),
    timestamp: time,
    task_id: text,
    attempt_id: text.nullable(),
    team: text.nullable(),
    repo: text,
    kind: z.enum(['edit', 'command', 'change']),
    tool: text,
    outcome: text,
    file: text.nullable(),
    command: text.nullable(),
  })
  .openapi('AuditRecord');

export const Change = z
  .object({
    tasks: z.array(z.object({ id: text, state: TaskState })),
    notices: z.array(text).describe('The ids of new notices'),
  })
  .openapi('Change');

const oneOrMore = z.union([text, z.array(text)], 'must be text, or a list of texts');

export const NewTask = z
  .strictObject({
    prompt: text,
    dir: text.describe('Where it is added; by default, where `heeler ui` ran'),
    id: text,
    agent: text,
    team: text,
    check: oneOrMore,
    after: oneOrMore,
    merge: flag,
    read_only: flag,
    priority: count,
    target: text,
    host: text,
    timeout: text,
    budget_usd: z.number(),
  })
  .partial()
  .required({ prompt: true })
  .openapi('NewTask');

export const Failure = z.object({ error: text }).openapi('Failure');
