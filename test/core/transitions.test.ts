import { describe, expect, test } from 'vitest';
import { Refusal } from '../../src/core/errors.ts';
import { hasEnded, stateOf } from '../../src/core/task/phase.ts';
import { play } from './events.ts';
import { OneTask } from './one-task.ts';

/** One way into each phase from which a row starts. */
const WORKING = 'tick, prepared';
const CHECKING = `${WORKING}, finished, saved`;
const PASSED = `${CHECKING}, checks pass`;
const WAY_TO = {
  queued: '',
  'running (prepare)': 'tick',
  'running (work)': WORKING,
  'running (save)': `${WORKING}, died`,
  'waiting (backoff)': `${WORKING}, died, saved, ${WORKING}, died, saved`,
  'checking (save)': `${WORKING}, finished`,
  'checking (verify)': CHECKING,
  'checking (review)': `${PASSED}, tick`,
  'checking (release)': PASSED,
  'merging (publish)': PASSED,
  'merging (integrate)': PASSED,
  'merging (verify)': `${PASSED}, integrated`,
  'merging (advance)': `${PASSED}, fast-forward`,
  done: `${PASSED}, released`,
  'escalated (base_failing)': `${CHECKING}, base fails`,
  'escalated (setup_failed)': 'tick, set-up fails',
  cancelled: 'cancel',
};

function taskIn(phase: string, spec = {}, gate = {}): OneTask {
  const one = new OneTask(spec, gate);
  play(one, WAY_TO[phase]);
  expect(one.phase).toBe(phase);
  one.notices.length = 0;
  return one;
}

function table(rows: [from: string, events: string, to: string][], spec = {}, gate = {}): void {
  test.each(rows)('%s + %s = %s', (from, events, to) => {
    const one = taskIn(from, spec, gate);
    play(one, events);
    expect(one.phase).toBe(to);
    // An ending makes one notice, and nothing else makes any.
    expect(one.notices).toEqual(hasEnded(one.task) ? [stateOf(one.task)] : []);
  });
}

describe('a task', () => {
  table([
    ['queued', 'tick', 'running (prepare)'],
    ['queued', 'cancel', 'cancelled'],
    ['running (prepare)', 'prepared', 'running (work)'],
    ['running (prepare)', 'set-up fails', 'escalated (setup_failed)'],
    ['running (prepare)', 'error', 'running (prepare)'],
    ['running (prepare)', 'error, error, error, error', 'escalated (error)'],
    ['running (prepare)', 'cancel, prepared, released', 'cancelled'],
    ['running (work)', 'finished', 'checking (save)'],
    ['running (work)', 'died', 'running (save)'],
    ['running (work)', 'a late result', 'running (work)'],
    ['running (work)', 'a process survives, saved', 'escalated (cleanup_failed)'],
    ['running (work)', 'question, finished, saved', 'escalated (blocked)'],
    ['running (work)', 'cancel', 'running (work)'],
    ['running (work)', 'cancel, died, saved, released', 'cancelled'],
    ['running (save)', 'saved', 'queued'],
    ['waiting (backoff)', 'waited', 'queued'],
    ['waiting (backoff)', `waited, ${WORKING}, died, saved`, 'escalated (max_deaths)'],
    ['checking (save)', 'saved', 'checking (verify)'],
    ['checking (save)', 'saved no change', 'queued'],
    ['checking (save)', 'saved a secret', 'queued'],
    ['checking (save)', 'saved a weakened test, checks pass', 'escalated (needs_review)'],
    ['checking (verify)', 'checks pass', 'checking (release)'],
    ['checking (verify)', 'a run fails', 'checking (verify)'],
    ['checking (verify)', 'a run fails, a run fails', 'checking (verify the base)'],
    ['checking (verify)', 'checks fail', 'queued'],
    ['checking (verify)', `checks fail, ${CHECKING}, checks fail`, 'escalated (max_failures)'],
    ['checking (verify)', 'base fails', 'escalated (base_failing)'],
    ['checking (verify)', 'check cannot run', 'escalated (check_cannot_run)'],
    ['checking (verify)', 'cancel, checks pass, saved, released', 'cancelled'],
    ['checking (release)', 'released', 'done'],
    ['done', 'retry', 'queued'],
    ['done', 'merge', 'merging (integrate)'],
    ['escalated (base_failing)', 'retry', 'queued'],
    ['escalated (base_failing)', 'accept', 'checking (save)'],
    ['escalated (base_failing)', 'accept, saved, released', 'done'],
    ['escalated (base_failing)', 'accept, saved a secret', 'escalated (needs_review)'],
    ['escalated (base_failing)', 'cancel, saved, released', 'cancelled'],
    ['cancelled', 'retry', 'queued'],
  ]);

  test.each([
    ['queued', 'retry'],
    ['queued', 'question'],
    ['running (work)', 'accept'],
    ['checking (release)', 'merge'],
    ['done', 'cancel'],
    ['done', 'accept'],
    ['escalated (setup_failed)', 'accept'],
    ['escalated (base_failing)', 'merge'],
    ['cancelled', 'merge'],
  ])('%s refuses %s', (from, event) => {
    expect(() => play(taskIn(from), event)).toThrow(Refusal);
  });
});

describe('a task with a reviewer', () => {
  table(
    [
      ['checking (verify)', 'checks pass, tick', 'checking (review)'],
      ['checking (review)', 'review passes', 'checking (release)'],
      ['checking (review)', 'review fails, tick', 'running (prepare)'],
      ['checking (review)', 'died, tick', 'checking (review)'],
    ],
    {},
    { reviewer: 'claude' },
  );
});

describe('a task that is merged', () => {
  table(
    [
      ['checking (verify)', 'checks pass', 'merging (integrate)'],
      ['merging (integrate)', 'integrated', 'merging (verify)'],
      ['merging (integrate)', 'fast-forward', 'merging (advance)'],
      ['merging (integrate)', 'conflict', 'queued'],
      ['merging (integrate)', 'gate changed', 'checking (save)'],
      ['merging (integrate)', 'work was removed', 'escalated (merge_failed)'],
      ['merging (integrate)', `conflict, ${PASSED}, queue released, conflict`, 'escalated (max_conflicts)'],
      ['merging (verify)', 'merge passes', 'merging (advance)'],
      ['merging (verify)', 'merge fails', 'queued'],
      ['merging (verify)', 'cancel, merge passes, saved, released', 'cancelled'],
      ['merging (advance)', 'target moved', 'merging (integrate)'],
      ['merging (advance)', 'advanced, released', 'done'],
      ['merging (advance)', 'cancel, advanced, released', 'done'],
    ],
    { merge: true },
  );
});

describe('a task that becomes a pull request', () => {
  table(
    [
      ['checking (verify)', 'checks pass', 'merging (publish)'],
      ['merging (publish)', 'published, released', 'done'],
      ['merging (publish)', 'outdated', 'checking (save)'],
      ['merging (publish)', 'error, error, error, error', 'escalated (merge_failed)'],
    ],
    { merge: true },
    { mergeVia: 'pr' },
  );
});
