import { expect, test } from 'vitest';
import { isLongRun, longTest } from '../support/long.ts';
import { buildVariant } from '../support/variant.ts';
import { describe, playSeries, seedsFrom } from './series.ts';

const SLOW = { timeout: 240_000 };

test('accidents with git lose no work, disturb no user, and bring nothing unchecked to the target', SLOW, async () => {
  const outcomes = await playSeries(seedsFrom(1, isLongRun ? 20 : 12));
  expect(
    outcomes
      .filter(({ faults }) => faults.length > 0)
      .map(describe)
      .join('\n'),
  ).toBe('');
  expect(outcomes.flatMap(({ endings }) => endings)).toEqual(expect.arrayContaining(['merged', 'done', 'cancelled']));
});

longTest.for([
  [
    'no ref is written for what is found in a workspace',
    ['execution/workspace/worktree/keep.ts', "await repository.run(['update-ref', place, commit]);", ''],
    /^lost work/,
  ],
  [
    "a merge resets the user's checkout",
    ['platform/git/merge-hook.ts', '-m -u "$from" "$to" && exit', '--reset -u "$to" && exit'],
    /^user disturbed: gone \[(un)?staged/,
  ],
  [
    'a merge is not checked again',
    ['core/merge/batch.ts', 'sameTree.includes(task.id) &&', ''],
    /^wrong target: .* has not passed/,
  ],
] as const)('a planted bug is caught: %s', SLOW, async ([, [file, right, wrong], fault]) => {
  const cli = await buildVariant(file, right, wrong);
  const isCaught = ({ faults }) => faults.some((text) => fault.test(text));
  // Any change to the acts moves the seed that meets a bug. The search ends at the first that does.
  const outcomes = await playSeries(seedsFrom(1, 100), { cli, isEnough: isCaught });
  expect(outcomes.some(isCaught)).toBe(true);
});
