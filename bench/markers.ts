import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { memoryOf } from '../test/support/memory.ts';
import { inWorld } from './agent.ts';
import { eventually, type Figure, now, timed } from './measure.ts';
import { webhook } from './webhook.ts';

const ROUNDS = 15;
const OTHER_FILES = 10_000;
const OTHER_KINDS = ['failed', 'retry_count', 'done.notified', 'log'];
const BURST = 2_000;

/** From a `.done` in a crowded `events/` to a notice at a webhook, with and without a gate. */
export async function markers(): Promise<Figure[]> {
  const receiver = await webhook();
  const { notify } = receiver;
  return inWorld({}, async (w) => {
    w.configure({ notify, files: { dir: 'memory' }, teams: { dev1: { dir: w.repo, checks: ['true'] } } });
    const memory = memoryOf(w);
    const mark = (id: string, text = '') => writeFileSync(join(memory.dir, `events/${id}.done`), text);
    const others = Array.from({ length: OTHER_FILES }, (_, n) => [`events/old-${n}.${OTHER_KINDS[n % 4]}`, '']);
    memory.write(Object.fromEntries(others));
    await w.heeler('up');

    const delivery = async (name: string, prefix: string, text: string): Promise<Figure> => {
      const samples: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        // Past the second in which notices are gathered.
        await sleep(1_200);
        const [arrival, start] = [receiver.arrival(), now()];
        mark(`${prefix}-${round}.1`, text);
        samples.push((await arrival) - start);
      }
      return { name, samples, unit: 'ms', target: 'under 250 ms', isMet: (ms) => ms < 250 };
    };
    const figures = [
      await delivery('`.done` to a delivered notice, beside 10,000 other files', 'plain', ''),
      await delivery('The same, through an instant check', 'checked', '{"team": "dev1"}'),
    ];
    const burst = await timed(async () => {
      for (let n = 0; n < BURST; n++) mark(`burst-${n}`);
      await eventually(async () => (await w.json('status')).open_notices === BURST + 2 * ROUNDS);
    });
    const name = '2,000 markers at once, until each has its notice';
    return [...figures, { name, samples: [burst / 1_000], unit: 's', target: 'under 30 s', isMet: (s) => s < 30 }];
  }).finally(() => receiver.close());
}
