import { expect, test } from 'vitest';
import { addToEvidence } from '../../src/core/gate/evidence.ts';
import { judge } from '../../src/core/gate/judge.ts';
import { noEvidence } from '../../src/core/gate/trial.ts';

const RUNS = {
  P: { status: 'passed', ranTests: true },
  F: { status: 'failed', output: 'no' },
  T: { status: 'timed_out' },
  /** A port was in use. */
  C: { status: 'failed', hasCollided: true },
  /** No test ran. */
  N: { status: 'passed', ranTests: false },
  /** It edits one line, or two. */
  1: { status: 'passed', edits: { 'a.js': 1 } },
  2: { status: 'passed', edits: { 'a.js': 2 } },
};

const checkOf = (name: string, goal = false) => ({ name, run: name, timeout: 1, goal });

function evidenceOf(checks, facts = {}) {
  return noEvidence(checks, {
    commit: 'w',
    base: 'b',
    changedSince: 'b',
    subject: 'task',
    startedAt: 5,
    trustedAfter: 1,
    ...facts,
  });
}

/** Answers each trial with the next letter for its side. All the letters must be asked for, and no more. */
function verdict(work: string, base: string, { goal = false, ...facts } = {}): string {
  const evidence = evidenceOf([checkOf('test', goal)], facts);
  const left = { work: [...work], base: [...base] };
  for (;;) {
    const next = judge(evidence);
    if (Array.isArray(next)) return [next[0].status, ...left.work, ...left.base].join(' ');
    const letter = left[next.side].shift();
    if (!letter) return `one more run on the ${next.side}`;
    addToEvidence(evidence, next, {
      setupFailure: null,
      runs: [{ ...checkOf('test'), output: '', ms: 1, at: 9, ...RUNS[letter] }],
    });
  }
}

test.each([
  ['P', '', 'passed'],
  ['FF', 'P', 'failed'],
  ['FF', 'FF', 'fails_on_base'],
  ['T', 'P', 'timed_out'],
  ['T', 'T', 'fails_on_base'],
  ['FPPPP', '', 'flaky'],
  ['FPF', 'PPPPP', 'failed'],
  ['FPPPF', 'PPF', 'flaky'],
  ['FFP', 'FP', 'flaky'],
  ['FFFFF', 'FP', 'failed'],
  ['CP', '', 'passed'],
  ['N', 'P', 'failed'],
  ['N', 'N', 'passed'],
  ['11', 'P', 'failed'],
  ['1', '1', 'passed'],
  ['22', '1', 'failed'],
  ['1P', 'P', 'passed'],
  ['F1', 'P', 'failed'],
])('a check that gives %s on the work and "%s" on the base is %s', (work, base, status) => {
  expect(verdict(work, base)).toBe(status);
});

test.each([
  ['F', 'F', 'failed'],
  ['FF', 'P', 'failed'],
  ['FPPPP', 'P', 'flaky'],
  ['CP', '', 'passed'],
  ['T', '', 'timed_out'],
  ['N', '', 'failed'],
])('a goal that gives %s on the work and "%s" on the base is %s', (work, base, status) => {
  expect(verdict(work, base, { goal: true })).toBe(status);
});

test('a goal that has passed its own gate is run again in the queue, and a batch is not', () => {
  expect(verdict('FPPPP', '', { goal: true, subject: 'merge' })).toBe('flaky');
  expect(verdict('F', '', { subject: 'batch' })).toBe('failed');
});

test('work in place has no base to be compared with', () => {
  expect([verdict('FF', '', { base: null }), verdict('FP', '', { base: null })]).toEqual(['failed', 'flaky']);
});

test('a failed check is run alone, after the checks that built something, and an old failure of the base is no excuse', () => {
  const checks = [checkOf('build'), checkOf('lint'), checkOf('test')];
  const evidence = evidenceOf(checks);
  const runs = [{ ...RUNS.P, leavesFiles: true }, RUNS.P, RUNS.F];
  addToEvidence(evidence, judge(evidence), { setupFailure: null, runs });
  expect(judge(evidence)).toMatchObject({ side: 'work', alone: 'repository', checks: [checks[0], checks[2]] });
  addToEvidence(evidence, judge(evidence), { setupFailure: null, runs: [RUNS.P, RUNS.F] });
  expect(judge(evidence)).toMatchObject({ side: 'base', reuse: { passedAfter: 1, failedAfter: 5 } });
});

test.each([
  [{ isOffline: true }, null, 'cannot_run'],
  [{}, RUNS.F, 'fails_on_base'],
  [{}, null, 'failed'],
])('a set-up that fails with %j, and on the base with %j, is %s', (more, onBase, status) => {
  const evidence = evidenceOf([checkOf('test')]);
  for (let next = judge(evidence); !Array.isArray(next); next = judge(evidence))
    addToEvidence(evidence, next, { setupFailure: next.side === 'work' ? { ...RUNS.F, ...more } : onBase, runs: [] });
  expect(judge(evidence)).toMatchObject([{ status }]);
});
