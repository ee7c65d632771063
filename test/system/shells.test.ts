import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { executeInShell } from '../../src/platform/system/shells.ts';

const base = { cwd: tmpdir(), env: { PATH: '/usr/bin:/bin', LC_ALL: 'C' }, variables: {} };
const sh = (script: string, options = {}, ...args: string[]) =>
  executeInShell('sh', ['-c', script, 'sh', ...args], { ...base, ...options });

const awkward = fc.constantFrom(...`'"\\$\`%-(){};&|#*~ \n\r\t\x01\x7f0n한😀`, '$(echo x)', '%s', '\\0');
const word = fc.string({ unit: awkward });

test('arguments, variables and input arrive as they are', async () => {
  const input = fc.string({ unit: fc.oneof(awkward, fc.constant('\0')) });
  await fc.assert(
    fc.asyncProperty(word, word, input, async (argument, value, input) => {
      const options = { input, variables: { VALUE: value } };
      const { exit, stdout } = await sh('printf "%s|%s|" "$1" "$VALUE"; cat', options, argument);
      expect([exit, stdout.toString()]).toEqual([0, `${argument}|${value}|${input}`]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('output, errors and status are kept apart, at any size', async () => {
  const input = 'path/to/a file\0'.repeat(200_000);
  const { exit, stdout, stderr } = await sh('cat; echo "it failed" >&2; exit 3', { input });
  expect([exit, stdout.toString() === input, stderr]).toEqual([3, true, 'it failed']);
});

test('a command inherits nothing from the one before it in its shell', async () => {
  const first = await sh('echo $PPID', { cwd: '/', variables: { VALUE: 'x' } });
  const second = await sh('echo $PPID; echo "[$VALUE]"; cat');
  expect(second.stdout.toString()).toBe(`${first.stdout}[]\n`);
  expect((await sh('echo "$VALUE"', { env: { ...base.env, VALUE: 'y' } })).stdout.toString()).toBe('y\n');
});

test('each way of failing is named, and the next command works', async () => {
  await expect(executeInShell('no-such-program', [], base)).rejects.toThrow('no-such-program is not installed');
  await expect(sh('true', { cwd: '/no/such/dir' })).rejects.toThrow('/no/such/dir no longer exists');
  await expect(sh('true', {}, 'a\0b')).rejects.toThrow('NUL');
  await expect(sh('sleep 30', { timeout: 50 })).rejects.toThrow('did not finish in 0.05 s');
  await expect(sh('kill -9 $PPID')).rejects.toThrow('its shell was killed');
  expect((await sh('echo well')).stdout.toString()).toBe('well\n');
});

test('a burst shares a few shells, and slow commands hold up no quick one', async () => {
  const burst = await Promise.all(Array.from({ length: 200 }, () => sh('echo $PPID')));
  expect(new Set(burst.map(({ stdout }) => stdout.toString())).size).toBeLessThan(150);

  const dir = mkdtempSync(join(tmpdir(), 'heeler-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const slow = Array.from({ length: 20 }, () => sh('until [ -e go ]; do sleep 0.1; done', { cwd: dir }));
  await sh('touch go', { cwd: dir });
  expect((await Promise.all(slow)).map(({ exit }) => exit)).toEqual(slow.map(() => 0));
});
