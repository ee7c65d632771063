import assert from 'node:assert/strict';
import { execute } from '../src/platform/system/execute.ts';
import { inWorld, landed, prompts } from './agent.ts';
import { eventually, type Figure, timed } from './measure.ts';

const TASKS = 20;

/** The tasks finish first, unmerged, and are then all sent to the queue at once. */
export function drain(): Promise<Figure[]> {
  const check = 'test ! -e "$OUT/slow" || sleep 5';
  return inWorld({ gate: { checks: [{ run: check }] } }, async (w) => {
    await w.plan('run', prompts(TASKS));
    w.commit({ 'moved-on.txt': '' });
    w.open('slow');
    const oneCheck = await timed(() => execute('sh', ['-c', check], { cwd: '/', env: w.env }));
    const ids = (await w.json('ls')).map(({ id }) => id);
    const ms = await timed(() => Promise.all(ids.map((id) => w.heeler('merge', id))));
    await eventually(async () => (await w.json('status')).tasks.merging === 0);
    assert.equal(landed(w), TASKS);
    const beside = { name: 'one check a task', samples: [(oneCheck * TASKS) / 1000] };
    return [
      {
        name: 'Merging 20 finished tasks with a 5 s check',
        samples: [ms / 1000],
        unit: 's',
        beside,
        target: '0.33x',
        isMet: (value, other) => value <= other / 3,
      },
    ];
  });
}
