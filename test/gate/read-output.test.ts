import { expect, test } from 'vitest';
import { failedToLoad } from '../../src/execution/gate/read-output.ts';

test.each([
  ['a missing function', '  1) sums\n     TypeError: sum is not a function', true],
  ['the name of a test that passes', '    ✔ throws if it is not a function\n  1) sums\n     Error: no sum', false],
  ["a matcher's error", 'SyntaxError: logged on purpose\n  1) gets\n     Error: expected 200, got 404', false],
])('a failure to load is told from a failed test: %s', (_, output, isLoadError) => {
  expect(failedToLoad(output)).toBe(isLoadError);
});
