import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { costSoFar, newObservation } from '../../src/core/watchdog/observation.ts';
import { meterOf } from '../../src/execution/agents/codex/meter.ts';
import { MeterReader } from '../../src/execution/agents/cost/meter.ts';

const idOf = (thread: number) => String(thread).padStart(36, '0');
const usage = (thousands: number) => ({ input_tokens: thousands * 1000, output_tokens: thousands });

test("Codex's subagents are counted at any depth, once, and in the run in which they worked", () => {
  const CODEX_HOME = mkdtempSync(join(tmpdir(), 'heeler-codex-'));
  onTestFinished(() => rmSync(CODEX_HOME, { recursive: true }));
  const record = (thread: number, at: number, type: string, payload: object) => {
    const day = join(CODEX_HOME, 'sessions', thread < 3 ? '2026/12/31' : '2027/01/01');
    mkdirSync(day, { recursive: true });
    const entry = JSON.stringify({ timestamp: new Date(at), type, payload });
    appendFileSync(join(day, `rollout-${idOf(thread)}.jsonl`), `${entry}\n`);
  };
  const begin = (thread: number, parent?: number) =>
    record(thread, 1, 'session_meta', { parent_thread_id: parent && idOf(parent) });
  const use = (thread: number, at: number, last: number, total = last) => {
    const info = { total_token_usage: usage(total), last_token_usage: usage(last) };
    record(thread, at, 'event_msg', { type: 'token_count', info });
  };
  const runFrom = (since: number, before = 0) => {
    const seen = { ...newObservation(0, { input: before * 1000, output: before }), conversation: idOf(1) };
    const meter = new MeterReader(meterOf({ CODEX_HOME }, since));
    return () => {
      meter.read(seen);
      return [seen.activity.tokens, costSoFar(seen)];
    };
  };
  // A model with no name costs $5 for a million tokens in, and $25 for a million out.
  const spent = (thousands: number) => [
    { input: thousands * 1000, output: thousands },
    expect.closeTo(thousands * 0.005025, 6),
  ];

  const first = runFrom(1);
  begin(1);
  use(1, 1, 1);
  expect(first()).toEqual(spent(1));
  begin(2, 1);
  // A copy of its parent's history.
  use(2, 1, 1);
  use(2, 1, 2, 3);
  begin(3, 2);
  use(3, 1, 4);
  // The subagent of another conversation.
  begin(4, 9);
  use(4, 1, 8);
  expect(first()).toEqual(spent(7));

  const resumed = runFrom(2, 7);
  use(1, 2, 5, 6);
  expect(resumed()).toEqual(spent(5));
  use(3, 2, 16, 20);
  expect(resumed()).toEqual(spent(21));
});
