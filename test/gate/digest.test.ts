import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { excerpt } from '../../src/core/text/failures.ts';
import { digestOutput } from '../../src/execution/gate/digest-output.ts';
import { world } from '../support/fixtures.ts';

const times = (count: number, text: (n: number) => string) => Array.from({ length: count }, (_, n) => text(n)).join('');

test.each(['tap', 'spec'])("a failure is found among node's passing tests of errors, as %s", (reporter) => {
  const w = world();
  const passing = times(200, (n) => `test('case ${n} gives an error', () => console.log('Error: logged ${n}'));\n`);
  const failing = "test('adds up', () => require('assert').strictEqual(41, 42));\n";
  w.write({ 'a.test.cjs': `const { test } = require('node:test');\n${passing}${failing}${passing}` });
  const { stdout } = spawnSync(process.execPath, ['--test', `--test-reporter=${reporter}`], {
    cwd: w.repo,
    env: w.env,
    encoding: 'utf8',
  });
  const digest = digestOutput(stdout);
  expect(digest).toMatch(/adds up[\s\S]*41 !== 42[\s\S]*a\.test\.cjs:202/);
  expect(digest.length).toBeLessThan(13_000);
  expect(excerpt(digest).split('\n')[0]).toContain('adds up');
});

const FRAMES = times(12, (n) => `      at Test.assert (node_modules/supertest/lib/test.js:${n}:23)\n`);

/** What a runner prints for a test that passes, and then for those that fail. */
const RUNNERS: [name: string, passing: (n: number) => string, failing: string, wanted: RegExp][] = [
  [
    'Mocha',
    (n) => `    when error ${n} occurs\n      ✔ passes it on\n`,
    `  30 failing\n\n${times(30, (n) => `  ${n + 1}) req\n       is secure:\n     Error: expected ${n}\n${FRAMES}`)}`,
    /30 failing\n {2}1\) req\n.*\n.*expected 0\n[\s\S]*expected 9\n/,
  ],
  [
    'Go',
    (n) =>
      `=== RUN   TestParse/error_${n}\n    parse_test.go:9: error: bad input\n--- PASS: TestParse/error_${n} (0.00s)\n`,
    '=== RUN   TestAdds\n    sum_test.go:7: got 41, want 42\n--- FAIL: TestAdds (0.00s)\n',
    /got 41, want 42\n--- FAIL: TestAdds/,
  ],
  [
    'Cargo',
    (n) => `test error::case_${n} ... ok\n`,
    `${times(400, (n) => `test sum::case_${n} ... FAILED\n`)}thread 'sum::case_0' panicked at src/sum.rs:7:5:\n  left: 41\n`,
    /case_0 \.\.\. FAILED[\s\S]*sum\.rs:7:5:\n {2}left: 41/,
  ],
  ['a script', (n) => `step ${n} of many is done\n`, 'the upload failed\n', /the upload failed/],
];

test.each(RUNNERS)('the failures of %s are found in the middle of its output', (_, passing, failing, wanted) => {
  const digest = digestOutput(times(600, passing) + failing + times(600, passing));
  expect(digest).toMatch(wanted);
  expect(digest.length).toBeLessThan(13_000);
});
