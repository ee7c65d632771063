import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { isLongRun } from '../support/long.ts';
import { hasForge, simulate } from './simulation.ts';

const SEEDS = Array.from({ length: 120 }, (_, index) => index + 1);
/** Any change to the core moves the seed that meets a rare bug. The search ends at the first that does. */
const MANY_SEEDS = Array.from({ length: 3_000 }, (_, index) => index + 1);

test('the six promises hold through faults and crashes, and every kind of ending is reached', {
  timeout: 240_000,
}, () => {
  const reached = new Set(SEEDS.flatMap((seed) => Object.keys(simulate(seed).endings)));
  const done = ['done PASS', 'done UNCHECKED', 'done ACCEPTED', 'cancelled'];
  const escalated = [
    'max_failures',
    'max_deaths',
    'max_conflicts',
    'timeout',
    'budget',
    'base_failing',
    'needs_review',
    'review_failed',
    'blocked',
    'dependency_cancelled',
    'cleanup_failed',
    'max_rounds',
  ];
  expect([...reached]).toEqual(expect.arrayContaining([...done, ...escalated]));
});

test('a seed replays exactly', () => {
  expect(simulate(7)).toEqual(simulate(7));
});

/** The simulator, built on a core in which one piece of text is replaced. */
async function withBug(file: string, right: string, wrong: string): Promise<typeof simulate> {
  const path = join(import.meta.dirname, '../../src/core', file);
  const source = readFileSync(path, 'utf8');
  expect(source, `the planted bug no longer fits ${file}`).toContain(right);
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, 'simulation.ts')],
    bundle: true,
    write: false,
    format: 'iife',
    globalName: 'built',
    plugins: [
      {
        name: 'bug',
        setup: (bundler) =>
          bundler.onLoad({ filter: /\.ts$/ }, (module) =>
            module.path === path ? { contents: source.replace(right, wrong), loader: 'ts' } : null,
          ),
      },
    ],
  });
  return new Function(`${outputFiles[0].text}; return built.simulate;`)();
}

const BUGS = [
  [1, 'followers are not woken', 'task/chain.ts', '    requeue(follower);\n', ''],
  [1, 'a split batch is dropped', 'merge/batch.ts', 'else putBack(decision, queue, queue.batch);\n}', '}'],
  [
    1,
    'a login fault makes no notice',
    'account/outage.ts',
    'if (pause.announced ||',
    'if (needsPerson || pause.announced ||',
  ],
  [2, 'only the first check counts', 'task/trials.ts', 'task.results = next;', 'task.results = next.slice(0, 1);'],
  [2, 'a goal that runs no test passes', 'gate/judge-check.ts', 'check.goal || onBase?.ranTests', 'false'],
  [
    2,
    'a flaky base excuses work that never passes',
    'gate/judge-check.ts',
    "&& !hasTimedOut ? 'work' : result",
    "? { ...result, status: 'flaky' } : result",
  ],
  [5, 'a leased workspace stays idle too', 'pool/leases.ts', 'idle !== best', 'true'],
  [6, 'the pool outgrows its room', 'pool/leases.ts', 'room -= idle.bytes;', ''],
  [2, 'a merge is not checked again', 'merge/batch.ts', 'sameTree.includes(task.id) &&', ''],
  [
    3,
    'a follower escalates in silence',
    'task/ending.ts',
    'announce(decision, follower, itsEnding)',
    'Object.assign(follower, { phase: { kind: "ended", ending: itsEnding, at: 0 } })',
  ],
  [
    3,
    'a message acknowledges',
    'task/actions.ts',
    "  decision.note(task, 'told'",
    "  decision.settle({ subject: subjects.task(task.id), state: 'acked' });\n  decision.note(task, 'told'",
  ],
  [3, 'a marker closes a completion', 'task/markers.ts', "kind: 'escalated', ", ''],
  [3, 'the rest of a long message is dropped', 'delivery/schedule.ts', 'last?.seq ?? 0', 'last ? last.seq + 1 : 0'],
  [6, 'a reminder is never marked as sent', 'delivery/schedule.ts', 'of roundsOf(audience, cadence))', 'of [0])'],
  [2, 'the old tests are not believed', 'gate/old-tests.ts', 'if (found) doubts.push(found);', ''],
  [4, 'a cancellation does not wait for the agent', 'task/actions.ts', "if ('job' in phase) {", 'if (false) {'],
  [
    5,
    'a worktree is removed before it is saved',
    'task/attempt.ts',
    "if (attempt.role === 'worker') {\n",
    "if (attempt.role === 'worker' && !ending) {\n",
  ],
  [
    5,
    'an open tool does not extend the deadline',
    'watchdog/deadlines.ts',
    'seen.open.length > 0 || seen.background > 0',
    'seen.background > 0',
  ],
  [
    6,
    'a death resets the failures',
    'task/recovery.ts',
    'const deaths = ++task.tally.deaths;',
    'const deaths = ++task.tally.deaths; task.tally.failures = 0;',
  ],
  [
    4,
    'a late result is taken',
    'decide.ts',
    'isOwed(jobOf(decision.peek(event.task)), event.job))\n        onTaskResult',
    'jobOf(decision.peek(event.task))) onTaskResult',
  ],
  [
    4,
    'a job is taken from a host that answers',
    'hosts/rescue.ts',
    'isGone(fleet, task.host) &&',
    "(isGone(fleet, task.host) || jobOf(task)?.kind === 'work') &&",
  ],
  [1, 'a gone host keeps its merge queue', 'hosts/rescue.ts', 'isGone(fleet, queue.host) &&', 'false &&'],
  [1, 'a task with no host makes no notice', 'hosts/membership.ts', 'lines.length > 0 ?', 'false ?'],
  [
    6,
    'each host counts only its own part of a team',
    'capacity.ts',
    'of fleet.busy.values()) this',
    'of fleet.busy.values()) if (task.host === context.host) this',
  ],
  [1, 'a remote is waited for in silence', 'away.ts', 'waited >= WAIT_MS.beforeNotice', 'false'],
  [6, 'a remote is waited for without end', 'away.ts', 'waited >= WAIT_MS.inAll', 'false'],
  [1, 'a moving target is chased in silence', 'merge/batch.ts', 'moves === MOVES.beforeNotice', 'false'],
  [6, 'a moving target is chased without end', 'merge/batch.ts', 'moves === MOVES.inAll', 'false'],
  [5, 'comments are left out of the prompt', 'forge/rounds.ts', 'feedback = { requests,', 'feedback = { requests: [],'],
  [2, "a reviewer's commit is merged unchecked", 'forge/next-step.ts', 'seen.head !== task.pushed ||', ''],
  [2, 'no CI counts as green', 'forge/next-step.ts', " || ci === 'none'", ''],
  [6, 'rounds have no end', 'forge/rounds.ts', '>= max_rounds', '>= Infinity'],
  [1, 'an issue is not told the last word', 'forge/issues.ts', "=== 'acted' && isBehind", "=== 'never'"],
  [6, 'a pause that began during set-up is ignored', 'task/start.ts', 'obstacle !== null && !isOwnProbe', 'false'],
] as const;

// A rare bug takes hundreds of seeds to meet, so the usual run plants only one for each promise.
const planted = BUGS.filter(([promise], index) => isLongRun || index === BUGS.findIndex(([of]) => of === promise));

test.each(planted)(
  'a bug against promise %i is caught: %s',
  { timeout: 600_000 },
  async (promise, _, file, right, wrong) => {
    const buggy = await withBug(file, right, wrong);
    const seeds = MANY_SEEDS.filter((seed) => hasForge(seed) === file.startsWith('forge/'));
    expect(() => seeds.map(buggy)).toThrow(new RegExp(`promise ${promise} is broken.*seed \\d+`));
  },
);
