import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { WORK, world } from '../support/fixtures.ts';
import { longTest } from '../support/long.ts';
import { hasPgBouncer, throughPgBouncer } from '../support/pgbouncer.ts';
import { hasPostgres } from '../support/postgres.ts';
import { withMachines } from './with-machines.ts';

describe.skipIf(!hasPostgres)('joining a fleet', () => {
  const { machines, server } = withMachines();

  test('a host does not start without its database, or on another, while that would end its agents', async () => {
    const fleet = machines({}, ['a']);
    const [a] = await fleet.up();
    await a.add('job', `gate go\n${WORK}`);
    await expect.poll(() => a.lines('starts')).toEqual(['job.1']);
    await a.json('down');
    a.configure({});
    expect((await a.heeler('ls')).stderr).toMatch(/this home's tasks are in postgres:.*so set database/);
    fleet.configure(a, { database: server().createDatabase() });
    expect((await a.heeler('ls')).stderr).toContain('this home is at work on job');
    fleet.configure(a, { database: fleet.url });
    a.open('go');
    expect(await a.ended('job')).toMatchObject({ state: 'done', attempts: [{ cause: null }] });
    await a.json('down');
    a.configure({});
    rmSync(join(a.home, 'fleet.json'));
    expect(await a.json('ls')).toEqual([]);
  });

  test('a moved home neither does its tasks again from the backup, nor joins under another name', async () => {
    const w = world({ host: 'old' });
    await w.add('job', `gate go\n${WORK}`);
    await expect.poll(() => w.lines('starts')).toEqual(['job.1']);
    const database = server().createDatabase();
    await w.json('migrate', '--to', database);
    expect((await w.heeler('ls')).stderr).toContain('so set database');
    w.configure({ host: 'new', database });
    expect((await w.heeler('ls')).stderr).toContain('cannot be renamed: set host = "old"');
    w.configure({ host: 'old', database });
    w.open('go');
    expect(await w.ended('job')).toMatchObject({ state: 'done', attempts: [{ cause: null }] });
  });

  test("a copy of a running host's home is refused until it is a host of its own", async () => {
    const fleet = machines();
    const [a, b] = fleet.all;
    await a.json('up');
    copyFileSync(join(a.home, 'identity.json'), join(b.home, 'identity.json'));
    expect((await b.heeler('up')).stderr).toMatch(/is a copy.*remove .*identity\.json/);
    fleet.configure(b, { host: 'a' });
    expect((await b.heeler('up')).stderr).toContain('another daemon is at work as the host "a"');
    rmSync(join(b.home, 'identity.json'));
    fleet.configure(b, { host: 'b' });
    expect((await b.json('up')).hosts).toMatchObject([{ state: 'up' }, { state: 'up' }]);
  });

  test('a fault in the settings is named, and not one in the settings before', async () => {
    const fleet = machines({ database: 'postgres://u@127.0.0.1:1/x' }, ['a']);
    const [a] = fleet.all;
    expect((await a.heeler('up')).stderr).toContain('ECONNREFUSED');
    fleet.configure(a, { database: fleet.url, hots: 'a' });
    expect((await a.heeler('up')).stderr).toContain('hots');
    a.configure({ database_env: fleet.url });
    expect((await a.heeler('up')).stderr).toContain('a URL goes in database');
  });

  test('doctor says whether the database can be used, and changes nothing in it', async () => {
    const fleet = machines({}, ['a']);
    const [a] = fleet.all;
    const finding = async (database: string) => {
      fleet.configure(a, { database });
      const { stdout } = await a.heeler('doctor');
      expect(stdout).not.toContain('a-password');
      return stdout.split('\n').find((line) => /^\S+ +database /.test(line));
    };
    expect(await finding(fleet.url)).toMatch(/^ok .* answers \(PostgreSQL \d.*this host is a/);
    expect(server().sql(fleet.url, "select count(*) from pg_tables where schemaname = 'public'")).toBe('0');
    expect(await finding(`${fleet.url}x`)).toMatch(/^fail .*does not exist/i);
    server().sql(fleet.url, 'create role guest login');
    expect(await finding(fleet.url.replace('//heeler', '//guest'))).toContain("make that role the database's owner");
    expect((await a.heeler('up')).stderr).toContain("make that role the database's owner");
  });

  longTest('gc forgets a gone host that no task names, and it can join again', async () => {
    const [a, b, c] = await machines({}, ['a', 'b', 'c']).up();
    const hosts = async () => (await a.json('status')).hosts.map(({ name }) => name);
    await a.run('kept', WORK, '--host', 'b');
    for (const host of [b, c]) await host.json('down');
    await a.json('gc');
    expect(await hosts()).toEqual(['a', 'b', 'c']);
    await a.json('gc', '--older-than', '0s');
    await a.json('down');
    expect(await hosts()).toEqual(['a', 'b']);
    await c.json('up');
    expect(await hosts()).toEqual(['a', 'b', 'c']);
  });

  test('a host says which files it lacks for copy, and show says whose the worktree is', async () => {
    const [a] = await machines({ copy: ['.env'] }).up();
    a.write({ '.env': 'A=1' });
    await a.run('t', 'heeler blocked why', '--host', 'b');
    const { stdout } = await a.heeler('show', 't');
    expect(stdout).toMatch(/b has no \.env to copy; it looks in \S+clones/);
    expect(stdout).toMatch(/Worktree +\S+ on b\n/);
  });

  test.skipIf(!hasPgBouncer)('hosts work through a session pool', async () => {
    const fleet = machines();
    const database = await throughPgBouncer(fleet.url);
    for (const host of fleet.all) fleet.configure(host, { database });
    const [a] = await fleet.up();
    expect(await a.run('t', WORK, '--host', 'b')).toMatchObject({ state: 'done', host: 'b' });
  });

  longTest('hosts follow a database that has gone back in time', async () => {
    const fleet = machines();
    const [a, b] = await fleet.up();
    const { pid } = await b.json('status');
    server().sql(fleet.url, 'create schema backup');
    const tables = ['entities', 'decisions'];
    for (const table of tables) server().sql(fleet.url, `create table backup.${table} as table ${table}`);
    await a.json('drain', 'b');
    await expect.poll(async () => (await b.json('status')).hosts[1].state).toBe('draining');
    const restore = tables.map((table) => `delete from ${table}; insert into ${table} table backup.${table}`);
    server().sql(fleet.url, restore.join(';'));
    for (const host of [a, b]) await expect.poll(async () => (await host.json('status')).hosts[1].state).toBe('up');
    expect((await b.json('status')).pid).not.toBe(pid);
    expect(await a.run('after', WORK, '--host', 'b')).toMatchObject({ state: 'done', host: 'b' });
  });
});
