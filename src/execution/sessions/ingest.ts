import { statSync } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { HookCall, HookPayload } from '../../contract/hook.ts';
import { required } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { observeAll } from '../../core/watchdog/observation.ts';
import { isSignOfLife, type Signal } from '../../core/watchdog/signal.ts';
import { type Subject, subjectOf } from '../../platform/audit/trail.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { digest } from '../../platform/system/files.ts';
import type { Mask } from '../../platform/system/secrets.ts';
import { readEvent, readToolResult } from '../agents/claude/events.ts';
import { faultOf } from '../agents/claude/faults.ts';
import { toolCallOf } from '../agents/claude/tools.ts';
import type { Resources } from '../jobs/context.ts';
import { Tail } from '../runs/tail.ts';
import { cleanSignal, logEntries } from '../runs/transcript.ts';
import type { Session } from './sessions.ts';

const LONGEST_LINE = 16 * 1024 * 1024;
const REMEMBERED = 600;
/** In a batch, only the text says that a call failed. */
const FAILED_IN_BATCH = /^(<tool_use_error>|Exit code \d|Claude requested permissions|This (Bash )?command .*approval)/;

/** Records what a session did. An event that is in both a hook and the transcript is recorded once. */
export class Ingest {
  private readonly subject: Subject;

  constructor(
    private readonly resources: Pick<Resources, 'audit' | 'logs'>,
    private readonly session: Session,
    private readonly task: Task | undefined,
    private readonly mask: Mask,
  ) {
    this.subject = task
      ? subjectOf(task)
      : { task_id: 'unknown', attempt_id: null, team: null, repo: checkoutRoot(session.cwd) };
  }

  async transcript(upTo = Infinity): Promise<void> {
    this.session.offset = await this.read(this.session.transcript, this.session.offset, upTo);
  }

  async hook(payload: HookPayload): Promise<void> {
    // A subagent's calls are in a transcript of its own.
    if (payload.hook_event_name === 'SubagentStop') await this.read(payload.agent_transcript_path ?? null, 0, Infinity);
    const by = payload.agent_id;
    this.signals(
      signalsOf(payload).map((each) => (each.type === 'called' ? { ...each, call: { ...each.call, by } } : each)),
    );
  }

  /** Returns how far it has read. */
  private async read(path: string | null, from: number, upTo: number): Promise<number> {
    const stats = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
    if (!path || !stats?.isFile() || stats.size <= from) return Math.min(from, stats?.size ?? from);
    const tail = new Tail(path, LONGEST_LINE, 'r');
    const end = Math.min(upTo, stats.size);
    try {
      tail.skipTo(from);
      for (let text = tail.next(end, false); text !== null; text = tail.next(end, false)) {
        const turns = text.split('\n').filter((line) => /"type": ?"(user|assistant)"/.test(line));
        this.signals(turns.flatMap((line) => readEvent(line, 'out')).filter(({ type }) => type !== 'printed'));
        await yieldToEventLoop();
      }
      return tail.offset;
    } finally {
      tail.close();
    }
  }

  private signals(raw: Signal[]): void {
    const { session, subject, resources } = this;
    const signals = raw
      .filter((signal) => this.isNew(signal))
      .map((signal) => cleanSignal(signal, this.mask, subject.repo));
    resources.audit.add(subject, session.id, observeAll(session.seen, signals));
    if (signals.some(isSignOfLife)) session.signs += 1;
    // A call that returns shows that the person has answered whatever it was waiting for.
    if (signals.some(({ type }) => type === 'returned')) session.idle = false;
    if (this.task) resources.logs.append(this.task.id, logEntries(required(subject.attempt_id, 'attempt'), signals));
  }

  private isNew(signal: Signal): boolean {
    const name = identityOf(signal);
    if (name === null) return true;
    const key = digest(`${signal.type} ${name}`).slice(0, 10);
    if (this.session.known.includes(key)) return false;
    this.session.known = [...this.session.known.slice(1 - REMEMBERED), key];
    return true;
  }
}

function identityOf(signal: Signal): string | null {
  if (signal.type === 'called') return signal.call.id;
  if (signal.type === 'returned') return signal.id;
  return signal.type === 'said' ? signal.text : null;
}

function signalsOf(payload: HookPayload): Signal[] {
  switch (payload.hook_event_name) {
    case 'PreToolUse':
      return payload.tool_use_id ? callSignals(payload).slice(0, 1) : [];
    case 'PostToolUse':
      return callSignals(payload);
    case 'PostToolUseFailure':
      return callSignals({ ...payload, tool_response: payload.error }, true);
    case 'PostToolBatch':
      return (payload.tool_calls ?? []).flatMap((call) =>
        callSignals(call, FAILED_IN_BATCH.test(String(call.tool_response))),
      );
    case 'Stop':
      return payload.last_assistant_message ? [{ type: 'said', text: String(payload.last_assistant_message) }] : [];
    case 'StopFailure': {
      const evidence = String(payload.last_assistant_message ?? payload.error);
      const trouble = faultOf({ error: payload.error }, evidence) ?? { cause: 'error_crash', evidence };
      return [{ type: 'troubled', trouble }];
    }
    default:
      return [];
  }
}

function callSignals(
  { tool_name: name, tool_input: input, tool_use_id, tool_response }: HookCall,
  is_error = false,
): Signal[] {
  if (!name) return [];
  const id = tool_use_id ?? crypto.randomUUID();
  const content = typeof tool_response === 'string' ? tool_response : JSON.stringify(tool_response ?? '');
  return [
    { type: 'called', call: toolCallOf({ id, name, input }) },
    ...readToolResult({ type: 'tool_result', tool_use_id: id, content, is_error }, Date.now()),
  ];
}
