import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { byAttempt, checks } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { Machines } from '../support/machines.ts';
import { hasNamespaces, Network } from '../support/network.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';
import { causes, isAlive, type World } from '../support/world.ts';

const NAMES = ['a', 'b', 'c'];
const TIMEOUT_MS = 6_000;

/** Moves a Node process's wall clock, and with it the times that it sees on files. */
const skew = (ms: number) => `const fs = require('node:fs'), { now } = Date;
Date.now = () => now() + ${ms};
const moved = (stats) => stats && Object.assign(stats, { mtimeMs: stats.mtimeMs + ${ms}, ctimeMs: stats.ctimeMs + ${ms} });
for (const name of ['statSync', 'lstatSync', 'fstatSync']) {
  const real = fs[name];
  fs[name] = (path, options) => (options?.bigint ? real(path, options) : moved(real(path, options)));
}
require('node:module').syncBuiltinESMExports();`;

describe.skipIf(!hasPostgres || !hasNamespaces)('three hosts in network namespaces', { timeout: 120_000 }, () => {
  let network: Network;
  let postgres: Postgres;
  beforeAll(() => {
    network = new Network();
    for (const name of NAMES) network.add(name);
    postgres = new Postgres(5432, Network.HUB, network.inside('hub'));
  });
  afterAll(() => {
    postgres?.destroy();
    network.destroy();
  });

  /** The remote is a directory, which a host that is cut off can still push to: the harder case. */
  function machines(settings = {}) {
    const common = { host_timeout: `${TIMEOUT_MS}ms`, push_every: '300ms', gate: { checks: checks('true') } };
    const made = new Machines(postgres.createDatabase(), NAMES, { ...common, ...settings });
    for (const [index, name] of NAMES.entries()) made.all[index].wrapper = network.inside(name);
    onTestFinished(() => made.destroy());
    return made;
  }

  /** Adds a task that is free to move, and sees that it starts on b. */
  async function startOnB(a: World, id: string, script: string, ...flags: string[]) {
    for (const host of ['a', 'c']) await a.json('drain', host);
    await a.add(id, script, '--merge', ...flags);
    await expect.poll(() => a.lines('starts')).toContain(`${id}.1`);
    await a.json('undrain', 'c');
  }

  const noticesOf = async (a: World, id: string) => (await a.json('inbox')).filter(({ task_id }) => task_id === id);
  const pushed = (fleet: Machines, id: string) =>
    expect.poll(() => fleet.git('ls-tree', '--name-only', `heeler/${id}`));

  test('a host is killed in mid-task, and another goes on from its last push', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    await startOnB(a, 'job', byAttempt('echo last words; touch early; gate never', 'test -e early && touch late'));
    await a.add(
      'checked',
      'touch checked',
      '--host',
      'b',
      '--check',
      '[ -e "$OUT/back" ] || { touch "$OUT/checking"; sleep 600; }',
    );
    await pushed(fleet, 'job').toContain('early');
    await expect.poll(() => existsSync(join(a.out, 'checking'))).toBe(true);
    await fleet.powerOff(b);

    const task = await a.ended('job');
    expect(task).toMatchObject({ overall: 'PASS', host: 'c' });
    expect(causes(task)).toEqual(['process_gone', null]);
    expect(fleet.git('ls-tree', '--name-only', 'main')).toBe('README.md\nearly\nlate');
    expect((await a.heeler('logs', 'job')).stdout).toContain('last words');
    expect((await a.heeler('diff', 'checked')).stdout).toContain('checked');
    await expect
      .poll(async () => (await a.json('inbox')).map(({ text }) => text).join())
      .toContain('checked (b: it is gone)');

    a.open('back');
    await b.json('up');
    expect(await a.ended('checked')).toMatchObject({ overall: 'PASS', attempts: [{ host: 'b' }] });
    await expect.poll(async () => (await a.json('inbox')).map(({ task_id }) => task_id)).toEqual(['job', 'checked']);
    await expect.poll(() => readdirSync(join(b.home, 'worktrees'))).toEqual([]);
  });

  longTest('a host is killed during the checks, and another runs them without a new attempt', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    await startOnB(a, 'job', 'touch work', '--check', '[ "$WHERE" != b ] || { touch "$OUT/checking"; sleep 600; }');
    await expect.poll(() => existsSync(join(a.out, 'checking'))).toBe(true);
    await fleet.powerOff(b);
    expect(await a.ended('job')).toMatchObject({ overall: 'PASS', host: 'c', attempts: [{ host: 'b', cause: null }] });
    expect(fleet.git('ls-tree', '--name-only', 'main')).toContain('work');
  });

  test('a host is cut off and returns after its task has moved: its agent is ended, and its work set aside', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    await startOnB(a, 'job', byAttempt('touch early; gate cut; touch alone; gate never', 'gate moved; touch late'));
    await a.json('drain', 'c');
    await a.add('finishes', byAttempt('gate cut; echo b >who', 'echo c >who'), '--merge');
    await expect.poll(() => a.lines('starts')).toContain('finishes.1');
    await a.json('undrain', 'c');
    await pushed(fleet, 'job').toContain('early');
    network.cutOff('b');
    a.open('cut');
    await expect.poll(() => a.lines('starts')).toContain('job.2');
    expect(await a.ended('finishes')).toMatchObject({ overall: 'PASS', host: 'c' });
    expect(await isAlive(a.read('job.1.pid'))).toBe(true);

    network.reconnect('b');
    await expect
      .poll(() => fleet.branches().filter((name) => name.includes('+b-')), { timeout: 60_000 })
      .toHaveLength(2);
    expect(await isAlive(a.read('job.1.pid'))).toBe(false);
    a.open('moved');
    const task = await b.ended('job');
    expect(causes(task)).toEqual(['process_gone', null]);
    expect(fleet.git('ls-tree', '--name-only', 'main')).toBe('README.md\nearly\nlate\nwho');
    expect(fleet.git('show', 'main:who')).toBe('c');
    const side = fleet.branches().find((name) => name.startsWith('heeler/job+')) as string;
    expect(fleet.git('ls-tree', '--name-only', side)).toContain('alone');
    expect((await a.heeler('logs', 'job')).stdout).toContain(side);
    for (const id of ['job', 'finishes']) expect(await noticesOf(a, id)).toHaveLength(1);
  });

  longTest('PostgreSQL is away for longer than a host may be, and no agent is disturbed', async () => {
    const fleet = machines();
    const [a] = await fleet.up();
    await startOnB(a, 'during', 'gate down; echo while it was away; touch during');
    await a.add('after', 'gate up; touch after', '--merge');
    await expect.poll(() => a.lines('starts')).toContain('after.1');
    const waiting = a.start(['wait', 'during', 'after', '--json']);
    await sleep(1_000);
    postgres.stop();
    a.open('down');
    const refused = await a.heeler('add', 'x');
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('cannot reach the database')]);
    await sleep(TIMEOUT_MS + 1_000);
    postgres.start();
    await sleep(TIMEOUT_MS);
    a.open('up');
    const tasks = JSON.parse((await waiting.outcome).stdout);
    expect(tasks.map((task) => [task.overall, causes(task)])).toEqual([
      ['PASS', [null]],
      ['PASS', [null]],
    ]);
    expect((await a.heeler('logs', 'during')).stdout).toContain('while it was away');
    expect(await a.json('inbox')).toHaveLength(2);
  });

  longTest("a host's clock is hours wrong, and neither times, backoffs, reminders nor heartbeats show it", async () => {
    const notify = [{ kind: 'command', command: ['sh', '-c', 'cat >/dev/null; echo "$WHERE" >>"$OUT/pushed"'] }];
    const fleet = machines({ watchdog: { backoff: '1s' } });
    const [a, b, c] = fleet.all;
    for (const [host, hours] of [
      [b, 5],
      [c, -5],
    ] as const) {
      host.write({ 'skew.cjs': skew(hours * 3_600_000) }, host.root);
      host.env.NODE_OPTIONS = `--require ${join(host.root, 'skew.cjs')}`;
      fleet.configure(host, { notify });
    }
    await fleet.up();
    const began = Date.now();
    const script = byAttempt('kill -9 $$', 'kill -9 $$', `sleep ${TIMEOUT_MS / 1000}; touch "$HEELER_TASK_ID"`);
    for (const host of ['b', 'c']) await a.add(`on-${host}`, script, '--host', host, '--merge');
    for (const task of await a.json('wait')) {
      expect(causes(task)).toEqual(['process_gone', 'process_gone', null]);
      const [, second, third] = task.attempts;
      expect(Date.parse(third.started_at) - Date.parse(second.ended_at)).toBeGreaterThan(900);
      expect(Date.parse(task.ended_at)).toSatisfy((time: number) => time > began && time < Date.now() + 1_000);
    }
    await expect
      .poll(async () => (await a.json('inbox')).map(({ state }) => state))
      .toEqual(['delivered', 'delivered']);
    expect(a.lines('pushed').length).toBeLessThanOrEqual(2);
  });
});
