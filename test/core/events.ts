import { noWork, originAt } from '../../src/core/task/task.ts';
import { newObservation } from '../../src/core/watchdog/observation.ts';
import { CHECK, GATE, type OneTask } from './one-task.ts';

// What can happen to a task, by the names that the state tables use.

const place = { worktree: '/worktree', origin: originAt('base', 'base') };
const checked = (status) => ({ ...CHECK, status, output: '', ms: 1 });

export const ran = (more) => (one: OneTask) =>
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

export const saved =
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

export const EVENTS: Record<string, (one: OneTask) => void> = {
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

export function play(one: OneTask, events: string): void {
  for (const name of events.split(', ').filter(Boolean)) EVENTS[name](one);
}
