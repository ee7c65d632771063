import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { withStatusBeforeFilters } from '../../src/execution/gate/pipelines.ts';

test.for([
  ['(echo a; exit 3) | tail -n 1', 3, 'a\n'],
  ['(echo a; exit 3) 2>&1 | tee /dev/null | cat', 3, 'a\n'],
  ['true && false | tail && echo reached', 1, ''],
  ['false | tail || echo caught', 0, 'caught\n'],
  ['if false | cat; then echo yes; else echo no; fi', 0, 'no\n'],
  ['for n in 1; do (exit 4) | cat; done', 4, ''],
  ['! false | tail', 0, ''],
  ['! (echo X; exit 1) | grep -q X', 1, ''],
  ['false | grep -q X | cat', 1, ''],
  ['(echo X; exit 1) | grep X | cat', 0, 'X\n'],
  ['seq 100000 | head -n 1', 0, '1\n'],
  ['(seq 100000; exit 2) | head -n 1', 2, '1\n'],
  ['yes | head -n 1', 0, 'y\n'],
  ['echo "$(false | tail)a | tail"', 0, 'a | tail\n'],
  ['true | tee /no/such/file 2>/dev/null', 1, ''],
  ['sh <<EOF | tail\necho "한글 | cat"; exit 5\nEOF', 5, '한글 | cat\n'],
  ['echo 한글 >/dev/null; false |\n  tail # why', 1, ''],
] as const)('%s', ([script, status, stdout]) => {
  expect(spawnSync('/bin/sh', ['-c', withStatusBeforeFilters(script)], { encoding: 'utf8' })).toMatchObject({
    status,
    stdout,
  });
});
