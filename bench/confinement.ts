import { findProcess } from '../src/execution/runs/process-table.ts';
import type { World } from '../test/support/world.ts';
import { benchWorld, setMode, startOf, timeStart } from './agent.ts';
import { type Figure, median, nodeFloor, under } from './measure.ts';
import { memoryOf, treeOf } from './usage.ts';

const ROUNDS = 31;

interface Variant {
  name: string;
  w: World;
  startMs: number[];
}

function variant(name: string, settings: object, cli?: string): Variant {
  const w = benchWorld(settings);
  w.cli = cli ?? w.cli;
  return { name, w, startMs: [] };
}

/** The resident memory of a run's keeper and all that it has started, less the agent itself. */
async function runOverhead(w: World): Promise<number> {
  setMode(w, 'hang');
  await w.add('held');
  await startOf(w, 'held.1');
  const agent = (await w.show('held')).live.pid;
  const others = (await treeOf((await findProcess(agent))?.group as number)).filter((member) => member !== agent);
  return others.reduce((sum, member) => sum + memoryOf(member, 'VmRSS'), 0);
}

/** What confinement adds to a run. `HEELER_OTHER_BUILD` names the heeler.cjs of another build to compare with. */
export async function confinement(): Promise<Figure[]> {
  const other = process.env.HEELER_OTHER_BUILD;
  const confined = variant('confined', {});
  const baselines = [
    variant('`confine = false`', { confine: false }),
    ...(other ? [variant('the other build', {}, other)] : []),
  ];
  const all = [confined, ...baselines];
  try {
    const floor: number[] = [];
    for (const { w } of all) await timeStart(w, 'warm');
    for (let round = 0; round < ROUNDS; round++) {
      for (const { w, startMs } of all) startMs.push(await timeStart(w, `t${round}`));
      floor.push(await nodeFloor());
    }
    const megabytes = await runOverhead(confined.w);
    const figures: Figure[] = [];
    for (const { name, w, startMs } of baselines) {
      const added: Figure = {
        name: `Added to a task's start, over ${name} (${median(startMs).toFixed(0)} ms)`,
        samples: confined.startMs.map((ms, round) => ms - startMs[round]),
        unit: 'ms',
        beside: { name: '`node -e 0`', samples: floor },
        target: '1x',
        isMet: (value, node) => value <= node,
      };
      figures.push(
        added,
        under(5, 'MB', `Added to a run's memory, over ${name}`, [megabytes - (await runOverhead(w))]),
      );
    }
    return figures;
  } finally {
    await Promise.all(all.map(({ w }) => w.destroy()));
  }
}
