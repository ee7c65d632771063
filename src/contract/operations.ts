import * as z from 'zod/mini';
import { TASK_STATES } from '../core/task/phase.ts';
import { DURATION_HELP, durationMs } from './duration.ts';
import { type HookPayload, isHookPayload } from './hook.ts';
import { NewTask } from './new-task.ts';
import { anyText, count, described, duration, flag, oneOf, option, table } from './values.ts';
import * as views from './views.ts';

export interface Operation {
  summary: string;
  input: z.ZodMiniObject;
  output: z.ZodMiniType;
  /**
   * Who may call it. By default no worker may, since one that could acknowledge, retry or accept could hide its own
   * failure. `unconfined` is for what would be a way out of a sandbox, such as a new task with its own checks.
   */
  access?: 'anyone' | 'unconfined';
  /** Completes "a worker agent cannot". */
  does?: string;
}

const { optional } = z;
const { TaskView, NoticeView, Status } = views;
const [text, texts] = [anyText, z.array(anyText, 'must be a list of texts')];
const id = described(text, "A task's id, or one of its attempts'");
const [nothing, oneTask] = [table({}), table({ id })];
const revision = option(text, "The task's `revision` when you chose this. If it has moved on, nothing is done");
const oneAction = table({ id, revision });
const repo = option(text, "Only this repository: a path, or its folder's name");
const review = option(flag, "With an attempt's id: the log of its review instead");
const dir = option(text, "The repository, if not the caller's");
const masked = described(flag, 'A secret in it has been replaced by [masked]');
const [tasks, notices, more] = [z.array(TaskView), z.array(NoticeView), z.object({ more: flag })];
const whichAgent = table({ agent: option(text, 'By default, all') });
const deadline = option(z.number(), "When to stop waiting, on the caller's clock");
const retrying = {
  note: option(text, 'What the agent should know or do differently'),
  checks: option(texts, "To replace the task's own checks"),
  agent: option(text, 'Another agent to hand it to'),
};
const listing = table({
  states: optional(texts),
  team: optional(text),
  repo,
  finished: option(count, 'How many done and cancelled tasks to list, the newest. All others are always listed'),
  after: option(z.int(), 'The `seq` of the last task that was received, to go on from there'),
});

function limit(usual: number): z.ZodMiniDefault<typeof count> {
  return z._default(count.check(z.maximum(1_000, 'must be 1,000 or less')), usual);
}

function since(usual: string): z.ZodMiniPrefault<typeof duration> {
  const span = duration.check(z.refine((ms) => ms <= Number(durationMs('36500d')), DURATION_HELP));
  return described(z.prefault(span, usual), 'How far to look back, such as 12h or 30d');
}

/** Refused to workers. */
const deciding = {
  accept: {
    summary: "Take an escalated task's work as it is, though the gate did not pass it",
    does: 'accept a task',
    input: oneAction,
    output: TaskView,
  },
  ack: {
    summary: "Acknowledge notices, by their own ids or their tasks'",
    does: 'acknowledge',
    input: table({
      ids: texts.check(z.maxLength(10_000, 'must hold 10,000 or fewer')),
      all: option(flag, 'Also every open notice'),
      done: option(flag, 'Also every notice of a task that is done'),
    }),
    output: notices,
  },
  cancel: {
    summary: 'Stop a task, or close an escalated one. Its work stays on its branch',
    does: 'cancel a task',
    input: oneAction,
    output: TaskView,
  },
  check: {
    summary: 'Run the gate again with no agent, after a fix by hand or on the target',
    does: 'check a task again',
    input: oneAction,
    output: TaskView,
  },
  close: {
    summary: 'Let a task go on that a person had opened',
    does: 'open a task',
    input: table({ id, pid: count }),
    output: TaskView,
  },
  cancelPlan: {
    summary: "Cancel all of a plan's tasks that are not done",
    does: 'cancel a plan',
    input: table({ plan: described(text, "The plan's file, or any of its tasks") }),
    output: tasks,
  },
  dashboardAddress: {
    summary: 'Start the HTTP server, and make a token for it',
    does: 'open the dashboard',
    input: table({ withTicket: flag, repo }),
    output: z.object({
      url: described(text, 'The token is in the fragment, which a browser sends to no server'),
      api: z.object({ url: text, token: text, expires_at: text }),
      metrics: z.object({ url: text, token: text }),
      launch_url: option(text, "Works once, so it may stand among a browser's arguments"),
    }),
  },
  drain: {
    summary: 'Let a host finish its attempts and take no new ones, or let it take work again',
    does: 'drain a host',
    input: table({
      host: option(text, 'By default, this one'),
      draining: flag,
      wait: option(flag, 'Answer only when it has finished them'),
    }),
    output: views.HostView,
  },
  gc: {
    summary: 'Forget old tasks that are done or cancelled, and acknowledged',
    does: 'delete records',
    input: table({ olderThan: optional(z.number()) }),
    output: z.object({
      tasks: z.int(),
      branches: z.int(),
      kept: described(texts, 'Tasks that are old enough to go, but whose worktree holds work that no commit does'),
    }),
  },
  issues: {
    summary: "Make tasks of the labelled issues of the caller's repository, or stop that. Lists where it is on",
    does: 'watch issues',
    input: table({ on: option(flag, 'By default, nothing changes') }),
    output: z.array(views.IssueWatchView),
  },
  merge: {
    summary: "Merge a task's work into its target branch, if the checks pass on the result",
    does: 'merge a task',
    input: oneAction,
    output: TaskView,
  },
  open: {
    summary: "Keep agents out of a task's workspace while a process lives",
    does: 'open a task',
    input: table({ id, pid: count, resume: flag }),
    output: z.object({
      id,
      dir: text,
      conversation: z.nullable(z.object({ command: texts, env: z.record(text, text) })),
    }),
  },
  pause: { summary: 'Hold new attempts', does: 'pause an agent', input: whichAgent, output: Status },
  resume: {
    summary: "End a pause; the tasks that it held take the caller's environment",
    does: 'resume an agent',
    input: whichAgent,
    output: Status,
  },
  retry: {
    summary: 'Run a task that has ended again, from its work so far. This acknowledges its notice',
    does: 'retry a task',
    input: table({ id, revision, ...retrying }),
    output: TaskView,
  },
  retryAll: {
    summary: 'Retry several tasks, all or none',
    does: 'retry a task',
    input: table({ ids: texts, revision, ...retrying }),
    output: tasks,
  },
  revert: {
    summary: 'Take a merged task back, through the merge queue. The answer is the new task that does so',
    does: 'revert a task',
    input: oneAction,
    output: TaskView,
  },
  revokeDashboards: {
    summary: 'End every token of the HTTP API',
    does: "revoke the dashboard's links",
    input: nothing,
    output: z.object({ revoked: flag }),
  },
  stop: { summary: 'Stop the daemon', does: 'stop the daemon', input: table({ kill: flag }), output: z.never() },
  tell: {
    summary: "Send a message to a task's agent",
    does: 'send messages',
    input: table({ id, revision, text }),
    output: z.extend(TaskView, { reaches: z.enum(['running_agent', 'next_attempt']) }),
  },
} satisfies Record<string, Operation>;

const notes = described(texts, 'What the user should know, such as files that the task will not see');

const forUnconfined = {
  add: {
    summary: 'Add a task',
    does: 'add tasks',
    input: table({
      ...NewTask.shape,
      prompt: option(text, 'All that the worker needs to know. Only a task of an issue can do without'),
      issue: option(count, "An issue of the repository's forge, which the task is to resolve"),
      dir,
    }),
    output: z.object({ task: TaskView, notes }),
  },
  addPlan: {
    summary: 'Add the tasks of a plan, all or none. Without a plan, the entry is the one task',
    does: 'add tasks',
    input: table({
      entry: described(
        z._default(z.record(text, z.unknown()), {}),
        "Fields of `add`, as defaults for the plan's tasks",
      ),
      plan: optional(
        table({
          file: described(text, 'Its path. Adding the same file again adds only what is new'),
          text: option(text, 'By default, what the file holds'),
          tag: option(text, "Which of Task Master's tags to read"),
          parallel: option(flag, 'Let an item wait only for what it names, and not for the items above it'),
        }),
      ),
      dry_run: option(flag, 'Add nothing, and say what would be added'),
      dir,
    }),
    output: z.object({ tasks, would_add: optional(z.array(views.PlannedTask)), notes }),
  },
  awaitNotices: {
    summary: 'Wait for the words that should wake an orchestrator; null once nothing of its own can come',
    does: 'take notices',
    input: table({ session: text, hasReplied: z.optional(z.boolean()) }),
    output: z.nullable(text),
  },
  hook: {
    summary: 'Take one hook of a Claude Code that heeler did not start',
    does: 'attach a session',
    input: table({ payload: z.custom<HookPayload>((value) => isHookPayload(Object(value)), 'is no hook payload') }),
    output: z.object({
      output: described(z.nullable(z.unknown()), 'For Claude Code'),
      warning: described(z.nullable(text), 'For a person'),
    }),
  },
  hookAddress: {
    summary: 'Start the HTTP server, and give the address of its hook',
    does: "get the hook's token",
    input: nothing,
    output: z.object({ url: text, token: text }),
  },
  tryChannels: {
    summary: 'Send a trial message on every channel',
    does: 'try the channels',
    input: nothing,
    output: z.array(z.object({ name: text, fault: z.nullable(text) })),
  },
  tryGate: {
    summary: 'Run the set-up and the checks on the target, and again with the sources broken',
    does: 'try the gate',
    input: nothing,
    output: z.array(views.Finding),
  },
} satisfies Record<string, Operation>;

const forAnyone = {
  activity: {
    summary: 'What each open task is doing, or waits for',
    input: table({ limit: limit(50) }),
    output: views.Activity,
  },
  attention: {
    summary: 'The oldest open notices, each with its task',
    input: table({ limit: limit(20), repo }),
    output: views.Attention,
  },
  audit: {
    summary: 'The latest edits and commands, of a task, a file or a team',
    input: table({ id: optional(id), file: optional(text), team: optional(text), limit: count }),
    output: z.array(views.AuditView),
  },
  auditOfTask: {
    summary: "A task's latest edits and commands",
    input: table({ id, limit: limit(500) }),
    output: z.array(views.AuditView),
  },
  browse: {
    summary: 'A page of tasks, newest first; one with fewer than `limit` is the last',
    input: table({
      state: optional(z.array(oneOf(TASK_STATES))),
      team: optional(text),
      agent: optional(text),
      repo,
      q: option(
        text.check(z.maxLength(200, 'must be 200 characters or fewer'), z.regex(/^[^\0]*$/, 'must be text')),
        'Words of the id or the prompt, or their beginnings, in any order',
      ),
      before: option(text, 'The id of the last task of the page before'),
      limit: limit(50),
    }),
    output: tasks,
  },
  chain: {
    summary: 'A task with the nearest of those that it follows and of those that follow it',
    input: oneTask,
    output: z.array(views.Link),
  },
  claim: {
    summary: "Say that a worker's own task is finished, or blocked",
    input: table({ id: optional(id), blocked: flag, text }),
    output: TaskView,
  },
  deaths: {
    summary: 'The latest deaths, oldest first',
    input: table({ id: optional(id), limit: count }),
    output: z.array(views.DeathView),
  },
  diff: {
    summary: 'All that a task has changed, with what its agent has not committed yet',
    input: table({ id, stat: option(flag, 'Only names and sizes') }),
    output: z.object({ id: text, diff: text, masked }),
  },
  diffFiles: {
    summary: 'Every file that a task has changed, with its numbers of lines',
    input: oneTask,
    output: z.array(views.ChangedFile),
  },
  diffStart: {
    summary: 'All that a task has changed, up to 2 MiB of it',
    input: table({ id, path: option(text, 'Only this file'), old_path: option(text, 'Its name before a rename') }),
    output: z.object({ id: text, diff: text, truncated: flag, masked }),
  },
  inbox: {
    summary: 'The open notices; reading does not acknowledge them',
    input: table({
      all: option(flag, 'The latest 200 instead, acknowledged or not'),
      wait: option(flag, 'Wait until there is one'),
      deadline,
      repo,
    }),
    output: notices,
  },
  inboxSummary: {
    summary: 'For each repository, the outcomes and cost of the tasks that are unacknowledged or unfinished',
    input: table({ repo }),
    output: z.array(views.RepoSummary),
  },
  list: { summary: 'Send pages of tasks, oldest first', input: listing, output: more },
  listRows: { summary: 'Like `list`, with no more of each task than its line needs', input: listing, output: more },
  logPage: {
    summary: "The end of a task's log, oldest entry first",
    input: table({ id, review, before: optional(z.number('must be a number')), limit: limit(200) }),
    output: z.object({ entries: z.array(views.LogView), more: described(flag, 'There are earlier ones') }),
  },
  logs: {
    summary: "Send a task's log entries; with `follow`, until the task has ended",
    input: table({ id, review, after: z.number('must be a number'), follow: flag }),
    output: z.null(),
  },
  report: {
    summary: "A task's Markdown report, which holds its agent's own account",
    input: oneTask,
    output: z.object({ id: text, report: text }),
  },
  repos: { summary: 'The repositories that have tasks', input: nothing, output: texts },
  results: {
    summary: 'Wait for tasks, and give each with the notice of its ending',
    input: table({ ids: texts }),
    output: z.array(z.object({ task: TaskView, notice: z.nullable(NoticeView) })),
  },
  session: { summary: 'Where this token adds tasks', input: nothing, output: z.object({ dir: text }) },
  show: { summary: 'A task with its prompt, history and notices', input: oneTask, output: views.TaskDetail },
  stats: {
    summary: 'Outcomes, causes of death and cost, by agent, team and day',
    input: table({ since: since('7d') }),
    output: views.Stats,
  },
  status: { summary: 'The daemon, its agents and teams, and the spend of today', input: nothing, output: Status },
  timeline: {
    summary: 'The attempts of the tasks that were under way lately',
    input: table({ since: since('24h'), limit: limit(100), repo }),
    output: z.object({ lanes: z.array(views.Lane), more: flag }),
  },
  wait: {
    summary: 'Wait until tasks have ended. With no ids: all that are under way, or not acknowledged',
    input: table({ ids: texts, deadline }),
    output: tasks,
  },
  watchList: { summary: 'List the tasks now and after each change', input: listing, output: z.null() },
} satisfies Record<string, Operation>;

function withAccess<Group extends Record<string, Operation>>(group: Group, access: Operation['access']): Group {
  return { ...group, ...Object.fromEntries(Object.entries(group).map(([name, one]) => [name, { ...one, access }])) };
}

/** All that can be asked of heeler. The socket, the HTTP API and MCP offer these, and nothing else. */
export const OPERATIONS = {
  ...deciding,
  ...withAccess(forUnconfined, 'unconfined'),
  ...withAccess(forAnyone, 'anyone'),
};

export type Method = keyof typeof OPERATIONS;
/** As the caller gives it. */
export type ParamsOf<Name extends Method> = z.input<(typeof OPERATIONS)[Name]['input']>;
/** As the operation gets it. */
export type Input<Name extends Method> = z.output<(typeof OPERATIONS)[Name]['input']>;
export type Output<Name extends Method> = z.output<(typeof OPERATIONS)[Name]['output']>;
