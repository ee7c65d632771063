import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { hasPostgres } from '../support/postgres.ts';
import { withMachines } from './with-machines.ts';

const HERE = 'echo "$WHERE" >"$HEELER_TASK_ID.txt"\n';
const hostsOf = (task) => task.attempts.map((attempt) => attempt.host);

describe.skipIf(!hasPostgres)('several machines', () => {
  const { machines, server } = withMachines();

  test('any host shows and controls a task that runs on another', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    a.env.ONLY_ON_A = 'a-value-that-stays-home';
    const script = byAttempt(
      `echo "hello from $WHERE$ONLY_ON_A"; echo draft >draft.txt; gate go`,
      `touch fixed\n${HERE}`,
    );
    a.write({ 'heeler.toml': '[gate]\nmax_failures = 1\n' });
    await a.add('far', script, '--host', 'b', '--check', 'test -e fixed');
    const following = a.start(['logs', '-f', 'far']);
    await expect.poll(() => following.soFar.stdout).toContain('hello from b\n');
    await expect.poll(async () => (await a.heeler('diff', 'far')).stdout).toContain('+draft');
    expect((await a.show('far')).live.pid).toBe(Number(a.read('far.1.pid')));
    expect((await a.json('status')).hosts).toMatchObject([
      { name: 'a', state: 'up', running: 0 },
      { name: 'b', running: 1 },
    ]);
    a.open('go');
    expect((await following.outcome).stdout).toContain('escalated: max_failures');

    a.write({ 'heeler.toml': '[[gate.checks]]\nname = "added since"\nrun = "true"\n' });
    await b.json('retry', 'far');
    const task = await b.ended('far');
    expect(task).toMatchObject({ overall: 'PASS', host: 'b', checks: [{ name: 'added since' }, {}] });
    expect(fleet.git('rev-parse', 'heeler/far')).toBe(task.commit);
    expect(await a.json('audit', '--file', 'draft.txt')).toMatchObject([{ task_id: 'far' }]);
    expect(await b.json('merge', 'far')).toMatchObject({ merged_commit: fleet.git('rev-parse', 'main') });
    await b.json('ack', 'far');
    expect(await a.json('inbox')).toEqual([]);
    expect(server().sql(fleet.url, "select count(*) from decisions where body like '%stays-home%'")).toBe('0');
  });

  test('hosts share a plan, a chain, a team limit and one merge queue', async () => {
    const fleet = machines({ concurrency: 2, teams: { solo: { concurrency: 1 } }, gate: { checks: checks('true') } }, [
      'a',
      'b',
      'c',
    ]);
    const [a] = await fleet.up();
    a.script('default', `gate go\n${HERE}`);
    const solo = `mkdir "$OUT/solo" || echo clash >"$OUT/clash"; sleep 0.2; rmdir "$OUT/solo"\n${HERE}`;
    const tasks = [
      ...[1, 2, 3, 4, 5, 6].map((n) => ({ id: `t${n}`, prompt: 'x', merge: true })),
      ...['a', 'b', 'c'].map((host) => ({ id: `solo-${host}`, prompt: 'x', team: 'solo', host })),
      {
        id: 'next',
        prompt: 'x',
        after: ['solo-b', 't1'],
        host: 'c',
        merge: true,
        check: 'test -e solo-b.txt -a -e t1.txt',
      },
    ];
    for (const host of ['a', 'b', 'c']) a.script(`solo-${host}`, solo);
    expect((await a.plan('add', tasks)).status).toBe(0);
    await expect.poll(() => a.lines('starts')).toHaveLength(6);
    a.open('go');
    const ended = await a.json('wait');
    expect(ended.map((task) => task.overall)).toEqual(Array(10).fill('PASS'));
    expect(
      ended
        .slice(0, 6)
        .map((task) => task.host)
        .sort(),
    ).toEqual(['a', 'a', 'b', 'b', 'c', 'c']);
    expect(a.read('clash')).toBe('');
    expect(fleet.git('ls-tree', '--name-only', 'main').split('\n')).toHaveLength(9);
    expect(fleet.branches()).toEqual(['heeler/solo-a', 'heeler/solo-b', 'heeler/solo-c', 'main']);
    expect(a.filesIn('main')).toEqual(['README.md']);
    expect(await a.json('inbox')).toHaveLength(10);
  });

  test('a task goes only where its agent is, and a notice says when that is nowhere', async () => {
    const fleet = machines();
    const [a, b] = fleet.all;
    const special = { kind: 'command', command: ['sh', '-c', HERE] };
    fleet.configure(b, { agents: { special } });
    fleet.configure(a, { agents: { rare: { kind: 'command', command: ['not-installed-anywhere'] } } });
    await fleet.up();
    expect(await a.run('one', '', '--agent', 'special')).toMatchObject({ state: 'done', host: 'b' });
    await a.add('two', '', '--agent', 'rare');
    await expect
      .poll(async () => (await b.json('inbox')).at(-1).text)
      .toContain('a: not-installed-anywhere is not installed; b: it has no agent rare');
    expect(await a.show('two')).toMatchObject({ state: 'waiting', reason: 'no_host' });
    fleet.configure(b, { agents: { rare: special } });
    expect(await a.ended('two')).toMatchObject({ state: 'done', host: 'b' });
    await expect.poll(async () => (await a.json('inbox')).map(({ kind }) => kind)).toEqual(['done', 'done']);
    expect((await a.heeler('add', 'x', '--host', 'z')).stderr).toMatch(/host.*"z"/);
  });

  longTest('a drained host finishes its attempt, and the next goes on elsewhere from its work', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    await a.json('drain');
    await a.add(
      'moves',
      byAttempt('gate go; touch first', 'test -e first && touch second'),
      '--check',
      'test -e second',
    );
    await expect.poll(() => a.lines('starts')).toEqual(['moves.1']);
    await b.json('undrain', 'a');
    const draining = a.heeler('drain', 'b', '--wait');
    await expect.poll(async () => (await a.json('status')).hosts[1].state).toBe('draining');
    a.open('go');
    expect((await draining).stdout).toContain('0 tasks running');
    const task = await a.ended('moves');
    expect([task.overall, hostsOf(task)]).toEqual(['PASS', ['b', 'a']]);
    await expect.poll(() => readdirSync(join(b.home, 'worktrees'))).toEqual([]);
    expect(fleet.branches()).toEqual(['heeler/moves', 'main']);
  });

  longTest('work that cannot travel stays on its host', async () => {
    const [a] = await machines().up();
    const secret = await a.heeler('add', 'use ghp_0123456789abcdefghijklmn', '--id', 'secret');
    expect(secret.stderr).toContain('stays on a, because its prompt holds a secret');
    const check = ['--check', 'true ghp_0123456789abcdefghijklmn'];
    expect((await a.heeler('add', 'x', ...check)).stderr).toContain(
      'stays on a, because its set-up or a check holds a secret',
    );
    await a.run('free');
    expect((await a.heeler('retry', 'free', ...check)).stderr).toContain('can hold no secret');
    a.commit({ 'unpushed.txt': '' });
    expect((await a.heeler('add', 'x')).stderr).toContain('will not see the 1 commit of main that you have not pushed');
    await a.json('wait');
    a.git('remote', 'remove', 'origin');
    const refused = await a.heeler('add', 'x', '--host', 'b');
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('has no remote "origin"')]);
    expect(await a.run('local', '', '--merge', '--check', 'true')).toMatchObject({
      host: 'a',
      merged_commit: a.git('rev-parse', 'main'),
    });
  });

  longTest('hosts share a pause if they share a login, and one budget', async () => {
    const fleet = machines({ agent: 'streaming' }, ['a', 'b', 'c']);
    fleet.configure(fleet.all[2], { agents: { streaming: { login: 'second' } } });
    fleet.configure(fleet.all[1], { daily_budget_usd: 7 });
    const [a, b, c] = await fleet.up();
    await a.add(
      'limited',
      byAttempt(stream.result('Invalid API key · Please run /login', { is_error: true }), HERE + stream.result()),
    );
    expect(hostsOf(await a.ended('limited'))).toEqual(['a', 'c']);
    expect((await b.agentStatus('streaming')).paused).toBe('auth');
    expect((await c.agentStatus('streaming')).paused).toBeNull();
    expect((await c.json('status')).daily_budget_usd).toBe(7);
  });

  longTest('a channel that all hosts have gets each notice and each reminder once', async () => {
    const notify = [{ kind: 'command', command: ['sh', '-c', 'cat >/dev/null; echo "$WHERE" >>"$OUT/pushed"'] }];
    const fleet = machines({ notify, notices: { remind_after: '1s', max_reminders: 1 } });
    const [a, b] = await fleet.up();
    await a.run('one', '', '--host', 'b');
    await expect.poll(() => a.lines('pushed')).toEqual(['a', 'a']);
    await a.json('down');
    await b.run('two');
    await expect.poll(() => a.lines('pushed')).toEqual(['a', 'a', 'b', 'b']);
    // Any further push of the first two would come before the reminder of a third.
    await b.run('three');
    await expect.poll(() => a.lines('pushed').length).toBeGreaterThanOrEqual(6);
    expect(a.lines('pushed')).toEqual(['a', 'a', 'b', 'b', 'b', 'b']);
  });

  longTest('a remote that refuses a push is named, with its reason, and the work stays', async () => {
    const fleet = machines();
    const [a] = await fleet.up();
    const hook = (refs: string) =>
      a.write(
        { 'hooks/pre-receive': `#!/bin/sh\n! grep -q ${refs} || { echo protected by policy; exit 1; }\n` },
        fleet.remote,
      );
    hook('refs/heads/');
    const refused = await a.run('kept', WORK, '--host', 'b', '--check', 'true', '--merge');
    expect(refused.detail).toMatch(/remote\.git refuses the push of heeler\/kept.*protected by policy/);
    expect(readdirSync(refused.worktree)).toContain('kept.txt');
    hook('refs/heads/main');
    await a.json('retry', 'kept');
    expect(await a.ended('kept')).toMatchObject({
      reason: 'merge_failed',
      detail: expect.stringContaining('refuses the push of main'),
    });
  });

  longTest('each fault of the database or of a name gets a clear message, without the password', async () => {
    const fleet = machines();
    const [a, b] = fleet.all;
    const complaint = async (settings: object) => {
      fleet.configure(b, { database: fleet.url, host: 'b', ...settings });
      const { status, stderr } = await b.heeler('up');
      expect([status, stderr.includes('a-password')]).toEqual([1, false]);
      return stderr;
    };
    await a.json('up');
    expect(await complaint({ database: `${fleet.url}x` })).toContain('does not exist');
    expect(await complaint({ database: 'postgres://u:a-password@127.0.0.1:1/x' })).toMatch(
      /cannot reach the database .*ECONNREFUSED/,
    );
    expect(await complaint({ database: 'postgres://u:a-password#@127.0.0.1/x' })).toContain('URL is malformed');
    expect(await complaint({ host: 'a' })).toContain('another machine is in the fleet as "a"');
    server().sql(fleet.url, 'insert into migrations values (99)');
    expect(await complaint({})).toMatch(/format 99.*upgrade heeler/);
    await expect.poll(async () => (await a.heeler('status')).stderr).toContain('upgrade heeler');
  });

  test("the database's URL can live in an env_file, and reaches no agent", async () => {
    const url = server().createDatabase();
    const w = world({ database_env: 'FLEET_DB', env_file: 'secrets.env' });
    w.write({ 'secrets.env': `FLEET_DB=${url}\n` }, w.home);
    Object.assign(w.env, { FLEET_DB: url, COPY: url });
    expect(await w.run('peek', `env >"$OUT/env"\n${WORK}`)).toMatchObject({ state: 'done', host: expect.any(String) });
    expect(w.read('env')).not.toContain('a-password');
  });

  test('migrate moves a home whole, under its running agent, and leaves the source as it was', async () => {
    const w = world({ host: 'old', concurrency: 1, gate: { checks: checks('true') } });
    await w.run('merged', 'echo some words; echo x >x.txt', '--merge');
    await w.run('stuck', 'exit 0');
    await w.add('running', `gate go\n${WORK}`, '--merge');
    await w.add('queued', '', '--after', 'running');
    await expect.poll(() => w.lines('starts')).toContain('running.1');
    const look = () =>
      Promise.all([['inbox'], ['stats'], ['audit', 'merged'], ['report', 'stuck']].map((args) => w.json(...args)));
    const before = await look();
    const url = server().createDatabase();
    await w.json('down');
    const checksum = () =>
      createHash('sha256')
        .update(readFileSync(join(w.home, 'heeler.db')))
        .digest('hex');
    const source = checksum();

    w.configure({ host: 'old', database: url });
    expect((await w.heeler('up')).stderr).toContain('heeler migrate --to');
    expect(await w.json('migrate', '--to', url)).toMatchObject({ host: 'old', rows: { tasks: 4, notices: 2 } });
    expect(await look()).toEqual(before);
    expect((await w.heeler('logs', 'merged')).stdout).toMatch(/started.*some words.*merged into/s);
    w.open('go');
    expect(await w.ended('queued')).toMatchObject({ overall: 'PASS', host: 'old' });
    expect((await w.show('running')).attempts).toHaveLength(1);
    expect(w.filesIn('main')).toContain('running.txt');
    expect(checksum()).toBe(source);
    expect((await w.heeler('migrate', '--to', url)).stderr).toContain('holds a fleet already');
  });
});
