import { parseArgs } from 'node:util';
import { simulate, TASKS_PER_RUN } from './simulation.ts';

const { values } = parseArgs({
  options: {
    lifetimes: { type: 'string', default: '1000000' },
    from: { type: 'string', default: '1' },
    seed: { type: 'string' },
  },
});
const first = Number(values.seed ?? values.from);
const runs = values.seed ? 1 : Math.ceil(Number(values.lifetimes) / TASKS_PER_RUN);
const endings: Record<string, number> = {};
let events = 0;
for (let seed = first; seed < first + runs; seed++) {
  try {
    const run = simulate(seed);
    events += run.events;
    for (const [name, count] of Object.entries(run.endings)) endings[name] = (endings[name] ?? 0) + count;
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
}
console.table(endings);
console.log(
  `${runs * TASKS_PER_RUN} task lifetimes and ${events} events in ${Math.round(process.uptime())} s, and ${process.exitCode ? 'the failures above' : 'no promise broken'}`,
);
