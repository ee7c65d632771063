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
  ['(echo X; exit 3) | grep X | cat', 3, 'X\n'],
  ['(echo a; exit 3) | grep -v X', 3, 'a\n'],
  ['(echo a; exit 3) | grep -v X && echo --watch=false', 3, 'a\n'],
  ['(echo X; exit 1) | grep X; [ $? = 1 ]', 1, 'X\n'],
  ['(echo a; exit 3) | grep -v X || exit 7', 7, 'a\n'],
  ["(echo a; exit 3) | sed s/a/b/ | awk '{ print $1 }' | sort | cut -c1", 3, 'b\n'],
  ['format() { tr a b; }; (echo a; exit 3) | format', 3, 'b\n'],
  ['(echo a; exit 3) | while read line; do echo "$line" | tr a b; done', 3, 'b\n'],
  ['echo a | (cat; exit 4) | sort', 4, 'a\n'],
  ['set -e; (false; echo reached) | sort; echo reached', 1, ''],
  ['echo a | sed s/a/b/ | sort >/dev/null && echo reached', 0, 'reached\n'],
  ['echo a | grep X | sort', 0, ''],
  ['echo a | grep X', 1, ''],
  ['(echo X; exit 1) | grep -q X', 0, ''],
  ['(echo X; exit 1) | sort | grep X > /dev/null', 0, ''],
  ['(exit 1) | diff - /dev/null', 0, ''],
  ['! (echo X; exit 1) | grep X', 1, 'X\n'],
  ['! { (echo X; exit 1) | grep -v ok; }', 1, 'X\n'],
  ['if (echo X; exit 1) | grep X; then exit 6; fi', 6, 'X\n'],
  ['(echo X; exit 1) | grep X && { echo found; exit 6; } || true', 6, 'X\nfound\n'],
  ['(seq 100000; exit 2) | sed 1q', 2, '1\n'],
  ['(true --yes; seq 100000; exit 2) | head -n 1', 2, '1\n'],
  ['seq 100000 | read line', 0, ''],
  ['while :; do echo y; done | sed 1q', 0, 'y\n'],
  ['seq 100000 | head -n 1', 0, '1\n'],
  ['(seq 100000; exit 2) | head -n 1', 2, '1\n'],
  ['yes | head -n 1', 0, 'y\n'],
  ['echo "$(false | tail)a | tail"', 0, 'a | tail\n'],
  ['true | tee /no/such/file 2>/dev/null', 1, ''],
  ['sh <<EOF | tail\necho "한글 | cat"; exit 5\nEOF', 5, '한글 | cat\n'],
  ['echo 한글 >/dev/null; false |\n  tail # why', 1, ''],
] as const)('%s', ([script, status, stdout]) => {
  for (const shell of ['/bin/sh', 'bash'])
    expect(spawnSync(shell, ['-c', withStatusBeforeFilters(script)], { encoding: 'utf8', argv0: 'sh' })).toMatchObject({
      status,
      stdout,
    });
});

test('a timed pipeline is still valid where `time` is a program', () => {
  expect(spawnSync('/bin/sh', ['-nc', withStatusBeforeFilters('time true | tail')]).status).toBe(0);
});
