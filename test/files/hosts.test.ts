import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/platform/system/port.ts';
import { Machines } from '../support/machines.ts';
import { memoryOf } from '../support/memory.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';

test.skipIf(!hasPostgres)(
  "of several machines, the one with the files checks its markers and shows the other's work",
  async () => {
    const postgres = new Postgres(await freePort());
    const machines = new Machines(postgres.createDatabase(), ['one', 'two']);
    onTestFinished(() => machines.destroy().finally(() => postgres.destroy()));
    machines.configure(machines.all[0], {
      files: { dir: 'memory' },
      teams: { dev1: { checks: ['test $WHERE = one'] } },
    });
    const [one, two] = await machines.up();
    const memory = memoryOf(one);

    memory.write({ 'events/task-1.1.done': '{"team": "dev1", "summary": "끝"}' });
    await expect.poll(() => two.json('inbox')).toMatchObject([{ text: expect.stringContaining('task-1 done (PASS)') }]);
    await one.run('far', undefined, '--host', 'two');
    await expect.poll(() => memory.list()).toEqual(['far.done', 'task-1.1.done']);
    memory.write({ 'events/far.done.clear': '' });
    await two.heeler('ack', 'task-1');
    await expect.poll(() => memory.list()).toEqual([]);
    expect(await two.json('inbox')).toEqual([]);
  },
);
