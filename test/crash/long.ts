import { parseArgs } from 'node:util';
import { storm } from './storm.ts';

const KILLS_PER_STORM = 50;

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '1000' }, from: { type: 'string', default: '1' } },
});
const storms = Math.ceil(Number(values.kills) / KILLS_PER_STORM);
let tasks = 0;
for (let done = 0; done < storms; done++) {
  tasks += (await storm(Number(values.from) + done, KILLS_PER_STORM)).tasks;
  console.log(`${(done + 1) * KILLS_PER_STORM} kills over ${tasks} tasks, and no promise broken`);
}
