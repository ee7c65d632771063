import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { joinSetUps, setUpInFolder } from '../../src/platform/config/set-ups.ts';

function run(script: string) {
  const { stdout, status } = spawnSync('/bin/sh', ['-c', script], { cwd: '/', encoding: 'utf8' });
  return [stdout.trim(), status];
}

test.each([
  ['true # a comment', 'pwd', ['/usr', 0]],
  ['true', 'pwd # a comment', ['/usr', 0]],
  ['true &', 'pwd', ['/usr', 0]],
  ['cd dev && true', 'pwd', ['/usr', 0]],
  ['exit 0', 'pwd', ['/usr', 0]],
  ['false\ntrue', 'true\npwd', ['/usr', 0]],
  ['set -e\nfalse\ntrue', 'pwd', ['', 1]],
  ['false', 'false || pwd', ['', 1]],
  ['true', 'exit 127 # missing', ['', 127]],
])('the set-ups %j and %j each run as they would alone', (top, nested, expected) => {
  const both = joinSetUps([top, setUpInFolder('usr', nested)]);
  expect([run(both), run(joinSetUps([both, 'true']))]).toEqual([expected, expected]);
});

test('plain set-ups stay plain', () => {
  const script = joinSetUps(['npm ci 2>&1', null, setUpInFolder('web', 'uv sync && make')]);
  expect(script).toBe('npm ci 2>&1 && (cd web && uv sync && make)');
});
