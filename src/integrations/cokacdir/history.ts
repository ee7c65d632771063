import { setTimeout as sleep } from 'node:timers/promises';
import type { Death } from '../../core/death.ts';
import { oneLine } from '../../core/text/format.ts';
import { faultInOutput } from '../../execution/agents/faults/last-words.ts';
import type { RunRecord, Scheduler } from './scheduler.ts';

/** cokacdir writes a run's record after its last message to the chat, which takes a few seconds. */
const RECORD = { timeoutMs: 10_000, lookMs: 500 };
/** cokacdir reports an agent's failure as a message, and then a code block with its exit code and its output. */
const FAILURE = /^(?<message>.*?)\n```\nexit code: (?<exit>\S+)\n(.*\n\[stderr\]\n(?<stderr>.*?)(\n```)?$)?/s;
/** A signal leaves no exit code, except that Claude Code exits with these on SIGHUP and SIGTERM. */
const KILLED = ['(unknown)', '129', '143'];

/** The record of a run whose process has gone. Null if none comes. */
export async function awaitRecord(scheduler: Scheduler, id: string, abort: AbortSignal): Promise<RunRecord | null> {
  if (!(await scheduler.keepsHistory().catch(() => false))) return null;
  const deadline = performance.now() + RECORD.timeoutMs;
  for (;;) {
    const record = await scheduler.record(id);
    if (record || abort.aborted || performance.now() >= deadline) return record;
    await sleep(RECORD.lookMs);
  }
}

/** Null for a run that ended normally. */
export function deathIn({ status, response = '', error = '' }: RunRecord): Death | null {
  if (status === 'ok') return null;
  if (status === 'cancelled') return { cause: 'stopped', evidence: 'it was stopped in its chat, with /stop' };
  const { message = response, exit = '', stderr = '' } = FAILURE.exec(response)?.groups ?? {};
  const complaints = `${error}\n${stderr.replace(/^\(empty\)$/, '')}`;
  const evidence = oneLine(`${message} ${complaints}`, 300) || 'cokacdir recorded an error';
  if (KILLED.includes(exit) && message.includes('Process exited'))
    return { cause: 'process_gone', evidence: 'it was killed by a signal' };
  return faultInOutput({ stderr: complaints, stdout: message }) ?? { cause: 'error_crash', evidence };
}
