import type { Death } from '../death.ts';
import type { Activity, Payer } from '../task/task.ts';
import { noteWrites } from '../task/writes.ts';
import { clip, tail } from '../text/format.ts';
import { type CallRecord, longestLoop, loopWarning, remember, WARN_AT } from './loops.ts';
import { type AgentEnd, isSignOfLife, type Signal, type ToolCall, type Usage, WHOLE_CONVERSATION } from './signal.ts';

const KEPT = {
  summary: 20_000,
  output: 8_000,
  files: 200,
  tools: 100,
  denials: 20,
  openCalls: 200,
  replies: 64,
  histories: 64,
};

const FAILED_EDITS_TO_WARN = 3;

/** All that a run's output has shown so far. It is plain data of bounded size. */
export interface Observation {
  conversation: string | null;
  payer: Payer | null;
  /** When extra usage ends, if that is what pays. */
  paysUntil?: number;
  /** The part of the cost that a subscription covered before that. */
  prepaidUsd?: number;
  /** The model has replied. */
  working: boolean;
  open: ToolCall[];
  background: number;
  /** How many of those in the background are subagents. */
  subagents?: number;
  /** The latest calls of the agent and of each subagent, apart, since many may well make the same call. */
  histories?: { by?: string; calls: CallRecord[] }[];
  /** How often a loop has reached the length that earns a warning, and whose loop it last was. */
  loopWarnings: { count: number; text: string; by?: string };
  /** How many edits have failed in a row. Every third failure adds one to `editWarnings`. */
  failedEdits: number;
  /** When the latest of those failed. */
  editsFailedAt?: number[];
  lastEditAt: number;
  editWarnings: number;
  /** The fault that the agent is retrying or has given up on. A sign of life clears it. */
  trouble: Death | null;
  /** How often the context has overflowed since the last tool call. */
  overflows?: number;
  /** The latest result, unless the agent has gone on working since. */
  result: AgentEnd | null;
  lastSaid: string;
  stdout: string;
  stderr: string;
  /** Exact up to the last result, and estimated from tokens since. Null while the agent has named no cost. */
  cost: { exact: number; estimated: number } | null;
  conversationUsd: number;
  /** The usage of the last few replies. One is not enough, since subagents' replies interleave. */
  replies: Usage[];
  activity: Activity;
}

/** Takes what the conversation had cost and used before this run, so that it is not counted again. */
export function newObservation(conversationUsd = 0, tokens: Activity['tokens'] = null): Observation {
  return {
    conversation: null,
    payer: null,
    working: false,
    open: [],
    background: 0,
    loopWarnings: { count: 0, text: '' },
    failedEdits: 0,
    lastEditAt: 0,
    editWarnings: 0,
    trouble: null,
    result: null,
    lastSaid: '',
    stdout: '',
    stderr: '',
    cost: null,
    conversationUsd,
    replies: tokens ? [{ reply: WHOLE_CONVERSATION, ...tokens }] : [],
    activity: { models: [], tokens: null, callsByTool: {}, editsByFile: {}, denials: [] },
  };
}

/** A result is not final while background work is pending, because that can restart the agent. */
export function hasFinalResult({ result, background }: Observation): boolean {
  return result !== null && background === 0;
}

export function costSoFar({ cost }: Observation): number | null {
  return cost && cost.exact + cost.estimated;
}

export interface FinishedCall extends ToolCall {
  outcome: 'ok' | 'failed' | 'unknown' | 'interrupted';
  at?: number;
}

/** Returns the calls that these signals finish. */
export function observeAll(seen: Observation, signals: Signal[]): FinishedCall[] {
  return signals.flatMap((signal): FinishedCall[] => {
    const before = seen.open;
    observe(seen, signal);
    if (signal.type === 'result') return interrupted(before);
    const call = signal.type === 'returned' && before.find(({ id }) => id === signal.id);
    if (!call) return [];
    const outcome = signal.ok === null ? 'unknown' : signal.ok ? 'ok' : 'failed';
    return [{ ...call, outcome, at: signal.at }];
  });
}

/** Marks calls that will never return. They may still have had an effect. */
export function interrupted(open: ToolCall[]): FinishedCall[] {
  return open.map((call) => ({ ...call, outcome: 'interrupted' }));
}

export function observe(seen: Observation, signal: Signal): void {
  const { activity } = seen;
  switch (signal.type) {
    case 'started':
      seen.conversation = signal.conversation;
      seen.result = null;
      noteModel(activity, signal.model);
      break;
    case 'billed':
      // Extra usage is told of after the first reply that it has paid for.
      if (signal.payer === 'extra_usage') seen.prepaidUsd ??= (costSoFar(seen) ?? 0) - estimate(seen.replies.at(-1));
      seen.payer = signal.payer;
      seen.paysUntil = signal.until;
      break;
    case 'said':
      seen.lastSaid = clip(signal.text, KEPT.summary);
      seen.working = true;
      break;
    case 'printed':
      seen.stdout = tail(seen.stdout + tail(signal.text, KEPT.output), KEPT.output);
      break;
    case 'complained':
      seen.stderr = tail(seen.stderr + tail(signal.text, KEPT.output), KEPT.output);
      break;
    case 'called':
      seen.working = true;
      seen.overflows = 0;
      seen.open = [...seen.open.slice(1 - KEPT.openCalls), signal.call];
      count(activity.callsByTool, signal.call.tool, KEPT.tools);
      noteWrites(activity, signal.call);
      break;
    case 'returned':
      onReturned(seen, signal);
      break;
    case 'denied':
      activity.denials = [...activity.denials.filter(({ what }) => what !== signal.denial.what), signal.denial].slice(
        -KEPT.denials,
      );
      break;
    case 'used':
      onUsage(seen, signal.usage);
      break;
    case 'spent':
      onExactCost(seen, signal);
      break;
    case 'background':
      seen.background = signal.pending;
      seen.subagents = signal.subagents;
      break;
    case 'retrying':
    case 'troubled':
      seen.trouble = { ...signal.trouble, ...continuedUsageLimit(seen.trouble, signal.trouble) };
      if (signal.trouble.cause === 'context_limit') seen.overflows = (seen.overflows ?? 0) + 1;
      break;
    case 'result':
      onResult(seen, signal);
      break;
  }
  if (isSignOfLife(signal)) seen.trouble = null;
}

/** A 429 that follows a usage limit is treated as that same limit. */
function continuedUsageLimit(earlier: Death | null, later: Death): Partial<Death> {
  const isSameLimit =
    earlier?.cause === 'usage_limit' && (later.cause === 'rate_limit' || later.cause === 'usage_limit');
  return isSameLimit ? { cause: 'usage_limit', resetAt: later.resetAt ?? earlier.resetAt } : {};
}

function onReturned(
  seen: Observation,
  { id, ok, fingerprint, at = seen.lastEditAt }: Extract<Signal, { type: 'returned' }>,
): void {
  const call = seen.open.find((open) => open.id === id);
  if (!call) return;
  seen.open = seen.open.filter((open) => open !== call);
  countRepeats(seen, call, fingerprint);
  if (!call.edits) return;
  if (ok) count(seen.activity.editsByFile, call.edits, KEPT.files);
  const failures = seen.editsFailedAt ?? [];
  // A transcript can report a success after a hook has reported the failures that followed it.
  const later = failures.filter((time) => time > at);
  if (ok && at < seen.lastEditAt && later.length === failures.length) return;
  seen.lastEditAt = Math.max(at, seen.lastEditAt);
  seen.editsFailedAt = ok ? later : [...failures, at].slice(-KEPT.files);
  seen.failedEdits = ok ? later.length : seen.failedEdits + 1;
  if (!ok && seen.failedEdits % FAILED_EDITS_TO_WARN === 0) seen.editWarnings += 1;
}

function countRepeats(seen: Observation, call: ToolCall, result: string): void {
  const { by } = call;
  const histories = seen.histories ?? [];
  const before = histories.find((history) => history.by === by)?.calls ?? [];
  const calls = remember(before, call, result);
  seen.histories = [...histories.filter((history) => history.by !== by).slice(1 - KEPT.histories), { by, calls }];
  const loop = longestLoop(calls);
  if (loop.repeats >= WARN_AT && longestLoop(before).repeats < WARN_AT)
    seen.loopWarnings = { count: seen.loopWarnings.count + 1, text: loopWarning(loop), by };
}

function noteModel({ models }: Activity, model: string | null | undefined): void {
  if (model && !models.includes(model)) models.push(model);
}

function onUsage(seen: Observation, report: Usage): void {
  const counted = seen.replies.find(({ reply }) => reply === report.reply);
  // A meter and a result may report one total, and the one that is behind must not undo the other.
  if (counted?.usd !== undefined && report.output < counted.output) return;
  const usage = { ...counted, ...report, output: Math.max(report.output, counted?.output ?? 0) };
  seen.replies = [...seen.replies.filter((reply) => reply !== counted).slice(1 - KEPT.replies), usage];
  const tokens = seen.activity.tokens ?? { input: 0, output: 0 };
  seen.activity.tokens = {
    input: Math.max(0, tokens.input + (usage.input ?? 0) - (counted?.input ?? 0)),
    output: tokens.output + usage.output - (counted?.output ?? 0),
  };
  noteModel(seen.activity, usage.model);
  if (!usage.price && usage.usd === undefined) return;
  seen.cost ??= { exact: 0, estimated: 0 };
  seen.cost.estimated += estimate(usage) - estimate(counted);
}

function estimate(usage: Usage | undefined): number {
  return usage?.price ? usage.price.inputUsd + usage.output * usage.price.usdPerOutputToken : (usage?.usd ?? 0);
}

function onResult(seen: Observation, end: AgentEnd): void {
  // The error event before a failed result often gives a more exact cause than the result.
  const { trouble } = seen;
  const isMoreExact = trouble && end.failure && (end.failure.cause === 'error_crash' || trouble.resetAt !== undefined);
  const failure = isMoreExact ? trouble : end.failure;
  seen.result = { ...end, failure, text: clip(end.text, KEPT.summary) };
  seen.open = [];
  onExactCost(seen, end);
}

function onExactCost(seen: Observation, report: Pick<AgentEnd, 'usd' | 'conversationUsd'>): void {
  const { conversationUsd: total } = report;
  const growth = total !== undefined && total >= seen.conversationUsd ? total - seen.conversationUsd : total;
  const usd = report.usd ?? growth;
  if (usd !== undefined) seen.cost = { exact: (seen.cost?.exact ?? 0) + usd, estimated: 0 };
  seen.conversationUsd = total ?? seen.conversationUsd;
}

function count(counts: Record<string, number>, key: string, mostKeys: number): void {
  if (Object.hasOwn(counts, key)) counts[key] = (counts[key] ?? 0) + 1;
  else if (Object.keys(counts).length < mostKeys) counts[key] = 1;
}
