import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { isAway } from '../../src/execution/jobs/away.ts';
import { resumeClock } from '../../src/execution/runs/saved-clock.ts';
import { WORK, world } from '../support/fixtures.ts';
import { webhook } from '../support/services.ts';
import { buildVariant } from '../support/variant.ts';
import { causes, isAlive } from '../support/world.ts';

test.each([
  ['network', 'Error: connect ECONNREFUSED 127.0.0.1:5432'],
  ['auth', 'error: password authentication failed for user shop'],
])("what looks like %s, and is one task's own error, holds up no other task", async (cause, message) => {
  const w = world({ watchdog: { backoff: '1h', max_deaths: 1 } });
  await w.add('bad', `echo "${message}" >&2; exit 1`);
  await expect.poll(() => w.show('bad')).toMatchObject({ state: 'waiting', reason: cause });
  expect((await w.run('good')).state).toBe('done');
  const bad = await w.ended('bad');
  expect([bad.reason, causes(bad)]).toEqual(['max_deaths', [cause, 'error_crash']]);
});

test('a task that always meets a fault of the service does not take every probe', async () => {
  const w = world({ watchdog: { backoff: '300ms' } });
  await w.add('bad', 'echo "API Error: 500" >&2; exit 1');
  await expect.poll(() => w.lines('starts')).toContain('bad.2');
  expect((await w.run('good')).state).toBe('done');
});

test('a merge that cannot catch its target says so, and lands once the target is still', async () => {
  const w = world({ confine: false });
  const commit = `cd '${w.repo}'; echo more >>README.md; git -c user.name=a -c user.email=a@localhost commit -qam busy`;
  await w.add('t', undefined, '--merge', '--check', `test -e "$OUT/calm" || (${commit})`);
  expect(await w.json('inbox', '--wait')).toMatchObject([
    { kind: 'blocked', text: expect.stringContaining('keeps moving') },
  ]);
  w.open('calm');
  expect((await w.ended('t')).merged_commit).toBe(w.git('rev-parse', 'main'));
  expect(await w.json('inbox')).toMatchObject([{ kind: 'done' }]);
});

test('a database file that is deleted is restored, and one that is emptied is not taken for a new home', async () => {
  const w = world();
  await w.add('t', `gate go; ${WORK}`);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  const { pid } = await w.json('status');
  for (const name of readdirSync(w.home).filter((each) => each.startsWith('heeler.db'))) rmSync(join(w.home, name));
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(await w.show('t')).toMatchObject({ state: 'running' });

  await w.heeler('down');
  renameSync(join(w.home, 'heeler.db'), join(w.out, 'backup'));
  writeFileSync(join(w.home, 'heeler.db'), '');
  expect(await w.heeler('status')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/empty.*has work of t\b/),
  });
  renameSync(join(w.out, 'backup'), join(w.home, 'heeler.db'));
  w.open('go');
  expect(causes(await w.ended('t'))).toEqual([null]);
});

test('a database that cannot be written is told to the channels, once', async () => {
  const service = await webhook();
  const w = world({ notify: [{ kind: 'webhook', url: service.url }] });
  const told = () => service.accepted.flatMap(({ body }) => body.notices.map(({ text }) => text));
  await w.add('t', `gate go; ${WORK}`);
  await expect.poll(() => w.lines('starts')).toEqual(['t.1']);
  const other = new DatabaseSync(join(w.home, 'heeler.db'), { timeout: 5_000 });
  other.exec('begin immediate');
  w.open('go');
  await expect.poll(told).toHaveLength(1);
  other.close();
  await expect
    .poll(told)
    .toMatchObject([expect.stringMatching(/cannot store.*locked/), expect.stringContaining('t done')]);
});

test('a disk that is unplugged is waited for, and takes no slot meanwhile', async () => {
  const w = world({ concurrency: 1 }, { repo: 'disk/repo' });
  const [disk, unplugged] = [join(w.root, 'disk'), join(w.root, 'unplugged')];
  const elsewhere = async (...args: string[]) =>
    JSON.parse((await w.start([...args, '--json'], { cwd: w.env.HOME }).outcome).stdout);
  await w.add('t', `${WORK}echo 1 >"$OUT/ready"; gate go`);
  await expect.poll(() => w.read('ready')).toBe('1\n');
  renameSync(disk, unplugged);
  mkdirSync(disk);
  w.open('go');
  await expect.poll(() => elsewhere('show', 't')).toMatchObject({ reason: 'blocked' });
  expect(await elsewhere('run', 'x', '--id', 'other')).toMatchObject({ state: 'done' });
  renameSync(unplugged, disk);
  expect(await w.ended('t')).toMatchObject({ state: 'done', changed_files: ['t.txt'] });
});

test.each([
  ["fatal: unable to access 'https://a.invalid/b/': Could not resolve host: a.invalid", true],
  ['ssh: connect to host a.invalid port 22: Connection refused fatal: Could not read from remote repository.', true],
  ["fatal: unable to access 'https://a.invalid/b/': The requested URL returned error: 503", true],
  ['error: unable to write file: No space left on device', true],
  ['Permission denied (publickey). fatal: Could not read from remote repository.', false],
  ["fatal: unable to access 'https://a.invalid/b/': The requested URL returned error: 403", false],
  ['fatal: bad object HEAD', false],
])('%s is waited out: %s', (message, expected) => expect(isAway(message, null)).toBe(expected));

test("a night's sleep is no running time, whether or not a daemon saw it", () => {
  const { out } = world();
  const night = 8 * 3_600_000;
  const start = Date.now();
  resumeClock(out, start, start);
  vi.useFakeTimers({ toFake: ['Date'], now: start + night });
  onTestFinished(() => void vi.useRealTimers());
  const second = resumeClock(out, start, start + night);
  expect(second.now()).toBeLessThan(60_000);

  // On macOS the steady clock goes on during sleep.
  vi.useRealTimers();
  vi.useFakeTimers({ toFake: ['Date', 'hrtime'], now: start + night });
  vi.advanceTimersByTime(night);
  second.now();
  expect(resumeClock(out, start, start + 2 * night).now()).toBeLessThan(60_000);
});

test('a process that will not die escalates as cleanup_failed, with its pid, and the work is saved', async () => {
  const w = world();
  w.cli = await buildVariant('execution/runs/process-tree.ts', "send(pid, 'SIGKILL')", "send(pid, 'SIGCONT')");
  const task = await w.run('t', `${WORK}sleep 600 & echo $! >"$OUT/child"`);
  expect(task).toMatchObject({ reason: 'cleanup_failed', detail: expect.stringContaining(w.read('child').trim()) });
  expect(w.filesIn('heeler/t')).toContain('t.txt');
});
