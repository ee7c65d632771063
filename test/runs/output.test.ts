import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newObservation } from '../../src/core/watchdog/observation.ts';
import { CodexReader } from '../../src/execution/agents/codex/events.ts';
import { type OutputReader, RunOutput } from '../../src/execution/runs/output.ts';

const MEBIBYTE = `${'x'.repeat(64 * 1024 - 1)}\n`.repeat(16);

function outputWith(reader: OutputReader) {
  const dir = mkdtempSync(join(tmpdir(), 'heeler-output-'));
  const options = { reader, clean: (signal) => signal, record() {}, whilePaused: (work) => work() };
  const output = new RunOutput(dir, newObservation(), options);
  onTestFinished(() => {
    output.close();
    rmSync(dir, { recursive: true });
  });
  const print = (text: string) => {
    appendFileSync(join(dir, 'out'), text);
    while (output.advance().more);
  };
  return { print, seen: output.seen, file: join(dir, 'out') };
}

test('a result and its tokens are read from the middle of a flood', () => {
  const { print, seen } = outputWith(new CodexReader());
  const result = JSON.stringify({ type: 'turn.completed', usage: { input_tokens: 7, output_tokens: 3 } });
  print(`${MEBIBYTE.repeat(20)}${result}\n${MEBIBYTE.repeat(13)}`);
  expect(seen).toMatchObject({ result: { failure: null }, activity: { tokens: { input: 7, output: 3 } } });
});

test('a summary stays in the file when that is emptied just after it', () => {
  const { print, file } = outputWith({ framing: 'text', read: () => [] });
  print(MEBIBYTE.repeat(32));
  print('3 passed\n');
  const left = readFileSync(file, 'utf8');
  expect([left.length, left.slice(-9)]).toEqual([2 * MEBIBYTE.length, '3 passed\n']);
});
