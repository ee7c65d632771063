import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet } from '../../src/core/fleet.ts';
import { SharedStore } from '../../src/integrations/cluster/shared-store.ts';
import { freePort } from '../../src/platform/system/port.ts';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';
import { causes } from '../support/world.ts';

// One contract for both stores. Between them, these tests run every query.

let postgres: Postgres;
beforeAll(async () => {
  if (hasPostgres) postgres = new Postgres(await freePort());
});
afterAll(() => postgres?.destroy());

describe.for(['SQLite', 'PostgreSQL'])('on %s', (store) => {
  const it = test.skipIf(store === 'PostgreSQL' && !hasPostgres);
  const machine = (settings = {}) =>
    world({ ...settings, ...(store === 'PostgreSQL' && { database: postgres.createDatabase() }) });

  it('a task dies, fails, passes, merges, is acknowledged and is forgotten', async () => {
    const w = machine({ teams: { dev: {} }, gate: { checks: checks('test ! -e broken') } });
    const script = byAttempt('echo first words; kill -9 $$', 'touch broken', `rm broken\n${WORK}`);
    const task = await w.run('Job', script, '--merge', '--team', 'dev');
    expect(task).toMatchObject({ state: 'done', overall: 'PASS', retry_count: 1 });
    expect(causes(task)).toEqual(['process_gone', null, null]);
    expect(w.filesIn('main')).toContain('Job.txt');
    expect((await w.heeler('logs', 'job')).stdout).toMatch(
      /Job\.1 started.*first words.*FAIL 1 of 3.*merged into main/s,
    );
    expect(await w.json('deaths')).toMatchObject([{ id: 'Job.1' }]);
    expect(await w.json('ls', '--team', 'dev')).toMatchObject([{ id: 'Job' }]);
    expect(await w.json('ack', 'Job')).toMatchObject([{ id: 'n-1', kind: 'done' }]);
    expect((await w.json('stats')).total).toMatchObject({
      attempts: 3,
      outcomes: { PASS: 1 },
      causes: { process_gone: 1 },
    });
    expect(await w.json('gc', '--older-than', '0s')).toMatchObject({ tasks: 1 });
    expect(await w.json('ls')).toEqual([]);
  });

  it('any text is stored and found again', async () => {
    const w = machine({ teams: { dev: { agent: 'streaming' } } });
    const odd = "'; drop table tasks; -- 한글 \\u0000 $1 \0";
    const calls = [
      stream.call('1', 'Bash', { command: `git commit -m "${odd}"` }),
      stream.returned('1', 'ok'),
      stream.call('2', 'Write', {
        file_path: Array.from({ length: 900 }, (_, n) => String.fromCharCode(0xac00 + n * 7)).join(''),
      }),
      stream.returned('2', 'ok'),
      stream.call('3', 'Write', { file_path: 'odd.txt' }),
      stream.returned('3', 'ok'),
    ];
    const task = await w.run('odd', stream.init() + calls.join('') + WORK + stream.result(odd), '--team', 'dev');
    expect(task.summary).toContain('drop table tasks; -- 한글 \\u0000 $1');
    expect((await w.json('inbox'))[0].text).toContain('한글');
    expect(await w.json('audit', 'odd')).toHaveLength(3);
    expect(await w.json('audit', '--file', 'odd.txt', '--team', 'dev')).toMatchObject([
      { task_id: 'odd', tool: 'Write' },
    ]);
  });

  it('a plan is stored whole or not at all, and outlasts the daemon', async () => {
    const w = machine();
    await w.json('pause');
    const plan = Array.from({ length: 1200 }, (_, n) => ({ id: `p${n}`, prompt: 'x' }));
    expect((await w.plan('add', [...plan, { prompt: 'x', after: 'nothing' }])).status).toBe(2);
    expect(await w.json('ls')).toEqual([]);
    expect((await w.plan('add', plan)).status).toBe(0);
    await w.killDaemon();
    expect((await w.json('status')).tasks.queued).toBe(1200);
    expect((await w.heeler('add', 'other', '--id', 'P7')).stderr).toContain('differs only in letter case');
  });

  it('an agent outlives the daemon, its log is followed, and its notice is pushed once', async () => {
    const w = machine({
      notify: [{ kind: 'command', command: ['sh', '-c', 'cat >>"$OUT/pushed"; echo >>"$OUT/pushed"'] }],
    });
    await w.add('long', `echo before; gate go; echo after\n${WORK}`);
    const following = w.start(['logs', '-f', 'long']);
    await expect.poll(() => following.soFar.stdout).toContain('before');
    await w.killDaemon();
    w.open('go');
    expect((await following.outcome).stdout).toMatch(/before.*after.*done/s);
    await expect.poll(async () => (await w.json('inbox'))[0].state).toBe('delivered');
    expect(w.lines('pushed')).toHaveLength(1);
    expect(w.lines('starts')).toEqual(['long.1']);
  });

  it('a log keeps its newest part, within a bound', async () => {
    const w = machine();
    await w.run(
      'loud',
      `for n in 1 2 3 4; do yes "line of round $n" | head -c 5000000; sleep 0.4; done; echo the end\n${WORK}`,
    );
    const { stdout } = await w.heeler('logs', 'loud', '--json');
    expect(stdout).toContain('the end');
    expect(stdout.length).toBeLessThan(14_000_000);
  });
});

test.skipIf(!hasPostgres)(
  'a host that has missed many decisions drops a task that has ended and been forgotten',
  async () => {
    const url = postgres.createDatabase();
    const w = world({ database: url });
    await w.add('t', `gate go; ${WORK}`);
    const [store, fleet] = [await new SharedStore(url).open(), new Fleet()];
    onTestFinished(() => store.database.destroy());
    const catchUp = async () => {
      for (const changes of await store.news(store.database, fleet)) fleet.apply(changes);
      return [...fleet.tasks.keys()];
    };
    expect(await catchUp()).toEqual(['t']);
    w.open('go');
    await w.ended('t');
    await w.json('ack', 't');
    await w.json('gc', '--older-than', '0s');
    await store.database.deleteFrom('decisions').where('revision', '<=', store.revision).execute();
    expect(await catchUp()).toEqual([]);
  },
);
