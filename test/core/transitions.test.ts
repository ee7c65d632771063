import { describe, expect, test } from 'vitest';
import { Refusal } from '../../src/core/errors.ts';
import { hasEnded, stateOf } from '../../src/core/task/phase.ts';
import { noWork, originAt } from '../../src/core/task/task.ts';
import { newObservation } from '../../src/core/watchdog/observation.ts';
import { CHECK, GATE, OneTask } from './one-task.ts';

const place = { worktree: '/worktree', origin: originAt('base', 'base') };
const checked = (status) => ({ ...CHECK, status, output: '', ms: 1 });

const ran = (more) => (one: OneTask) =>
  one.report({
    kind: 'ran',
    working: true,
    usd: 0,
    payer: null,
    heard: [],
    editWarnings: 0,
    death: null,
    summary: 'Done.',
    verdict: null,
    conversation: null,
    ranMs: 1,
    activity: newObservation().activity,
    survivors: [],
    ...more,
  });

const saved =
  (work = {}, found = {}) =>
  (one: OneTask) =>
    one.report({
      kind: 'saved',
      ...place,
      work: { ...noWork(), commit: 'work', snapshot: 'work', fileCount: 1, ...work },
      inspection: one.task.phase.job.inspect ? { protected: [], conflicted: [], weakened: [], ...found } : null,
    });

const integrated = (more) => (one: OneTask) =>
  one.reportForQueue({
    kind: 'integrated',
    undone: [],
    regated: [],
    tip: 'tip',
    commit: 'merge',
    sameTree: [],
    conflicts: [],
    carried: [],
    ...more,
  });

const trial = (status) => ({ kind: 'verified', setupFailure: null, runs: [{ ...checked(status), at: 0 }] }) as const;
const verified =
  (...statuses) =>
  (one: OneTask) => {
    for (const status of statuses) one.report(trial(status));
  };

const EVENTS: Record<string, (one: OneTask) => void> = {
  tick: (one) => one.submit({ type: 'tick' }),
  waited: (one) => one.report({ kind: 'waited' }),
  prepared: (one) => one.report({ kind: 'prepared', ...place, setupFailure: null }),
  'set-up fails': (one) => one.report({ kind: 'prepared', ...place, setupFailure: checked('failed') }),
  finished: ran({}),
  died: ran({ death: { cause: 'error_crash', evidence: 'exit 1' } }),
  'a process survives': ran({ survivors: [7] }),
  'review passes': ran({ verdict: { verdict: 'pass', reason: '' } }),
  'review fails': ran({ verdict: { verdict: 'fail', reason: 'no' } }),
  saved: saved(),
  'saved no change': saved({ fileCount: 0 }),
  'saved a secret': saved({ secrets: ['KEY'] }),
  'saved a weakened test': saved({}, { weakened: [{ text: 'a test is skipped' }] }),
  'checks pass': verified('passed'),
  'a run fails': verified('failed'),
  'checks fail': verified('failed', 'failed', 'passed'),
  'base fails': verified('failed', 'failed', 'failed', 'failed'),
  'check cannot run': verified('cannot_run'),
  published: (one) => one.report({ kind: 'published', url: 'url' }),
  outdated: (one) => one.report({ kind: 'outdated' }),
  released: (one) => one.report({ kind: 'released' }),
  error: (one) => one.report({ kind: 'error', message: 'git failed' }),
  'a late result': (one) => one.report({ kind: 'released' }, 't~0'),
  integrated: integrated({}),
  'fast-forward': integrated({ sameTree: ['t'] }),
  conflict: integrated({ conflicts: [{ task: 't', files: ['a'] }] }),
  'merge passes': (one) => one.reportForQueue(trial('passed')),
  'merge fails': (one) => {
    for (const status of ['failed', 'failed', 'passed']) one.reportForQueue(trial(status));
  },
  'gate changed': integrated({ regated: [{ task: 't', gate: GATE }] }),
  'work was removed': integrated({ undone: ['t'] }),
  'target moved': (one) => one.reportForQueue({ kind: 'moved' }),
  'queue released': (one) => one.reportForQueue({ kind: 'released' }),
  advanced: (one) => one.reportForQueue({ kind: 'advanced' }),
  question: (one) => one.act({ kind: 'claim', attempt: 1, blocked: true, text: 'Which one?' }),
  cancel: (one) => one.act({ kind: 'cancel' }),
  accept: (one) => one.act({ kind: 'accept' }),
  retry: (one) => one.act({ kind: 'retry', gate: GATE, payer: null, note: null }),
  merge: (one) => one.act({ kind: 'merge', gate: GATE }),
};

function play(one: OneTask, events: string): void {
  for (const name of events.split(', ').filter(Boolean)) EVENTS[name](one);
}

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
