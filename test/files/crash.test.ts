import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { byAttempt, checks, stream, WORK, world } from '../support/fixtures.ts';
import { memoryOf } from '../support/memory.ts';

test('whenever the daemon is killed, each death, call, section and ending is shown once', async () => {
  const w = world({ files: { dir: 'memory' }, agent: 'streaming', gate: { checks: checks('test ! -e bad') } });
  const memory = memoryOf(w);
  const edit = stream.init() + stream.call('e', 'Edit', { file_path: 'a.ts' }) + stream.returned('e', 'ok');
  const claim = `touch ${memory.dir}/events/$HEELER_TASK_ID.done\n${stream.result()}`;
  w.script('default', edit + byAttempt('kill -9 $$', `touch bad\n${claim}`, `rm bad\n${WORK}${claim}`));
  const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
  await w.plan(
    'add',
    ids.map((id) => ({ id, prompt: 'x' })),
  );
  for (const pause of [0, 90, 20, 160, 50, 120, 10, 70]) {
    await sleep(pause);
    await w.killDaemon();
  }
  expect((await w.json('wait')).map(({ overall, retry_count }) => [overall, retry_count])).toEqual(
    ids.map(() => ['PASS', 1]),
  );
  await expect.poll(() => memory.list()).toEqual(ids.flatMap((id) => [`${id}.done`, `${id}.retry_count`]));
  expect(await w.json('inbox')).toHaveLength(ids.length);

  const tasksIn = (log: string) =>
    memory
      .records(`logs/${log}.jsonl`)
      .map(({ task_id }) => task_id)
      .sort();
  expect(tasksIn('watchdog-deaths')).toEqual(ids);
  expect(tasksIn('audit-trail')).toEqual(ids.flatMap((id) => [id, id, id]));
  for (const id of ids)
    expect(memory.read(`retrospectives/${id}.md`).match(/^## .*/gm)).toEqual(['## Session statistics']);
  expect(ids.map((id) => memory.json('task-timers.json')[id].status)).toEqual(ids.map(() => 'completed'));
});
