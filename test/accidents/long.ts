import { parseArgs } from 'node:util';
import type { Outcome } from './scenario.ts';
import { describe, playSeries, seedsFrom } from './series.ts';

// npm run accidents -- --scenarios 500 --from 1. With SEED=n it plays that one, prints its acts and keeps its files.
// STYLE=merge lands the work with merge commits.

/** A new daemon and folder for each series keep the disk from filling. */
const PER_SERIES = 200;

const { values } = parseArgs({
  options: { scenarios: { type: 'string', default: '5000' }, from: { type: 'string', default: '1' } },
});
const isReplay = Boolean(process.env.SEED);
const seeds = isReplay ? [Number(process.env.SEED)] : seedsFrom(Number(values.from), Number(values.scenarios));
const failed: number[] = [];
const endings: Record<string, number> = {};
let played = 0;
let isInterrupted = false;

/** Prints a failure at once. Returns whether to stop. */
function record(outcome: Outcome): boolean {
  if (isInterrupted) return true;
  played++;
  for (const ending of outcome.endings) endings[ending] = (endings[ending] ?? 0) + 1;
  if (outcome.faults.length > 0) failed.push(outcome.seed);
  if (outcome.faults.length > 0 || isReplay) console.log(describe(outcome));
  return false;
}

// The series then ends early, and still stops its daemon.
for (const signal of ['SIGINT', 'SIGTERM'])
  process.on(signal, () => {
    isInterrupted = true;
  });
while (played < seeds.length && !isInterrupted) {
  await playSeries(seeds.slice(played, played + PER_SERIES), { keepFolder: isReplay, isEnough: record });
  console.log(`${played} scenarios in ${Math.round(process.uptime())} s, and ${failed.length} failed`);
}
console.table(endings);
if (failed.length > 0) console.log(`Failing seeds: ${failed.sort((a, b) => a - b).join(' ')}`);
process.exitCode = failed.length > 0 || isInterrupted ? 1 : 0;
