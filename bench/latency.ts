import { setTimeout as sleep } from 'node:timers/promises';
import { kill } from '../test/support/world.ts';
import { inWorld, stamp, startOf, timeStart } from './agent.ts';
import { type Figure, interleaved, nodeFloor, now, timed } from './measure.ts';
import { cpuShare, memoryOf } from './usage.ts';

const ROUNDS = 21;

export function besideNode(name: string, [samples, floor]: [number[], number[]], times: number): Figure {
  return {
    name,
    samples,
    unit: 'ms',
    beside: { name: '`node -e 0`', samples: floor },
    target: `${times}x`,
    isMet: (value, other) => value <= times * other,
  };
}

export function status(): Promise<Figure[]> {
  return inWorld({}, async (w) => {
    await w.heeler('up');
    return [
      besideNode('`heeler status`', await interleaved(2 * ROUNDS, () => timed(() => w.heeler('status')), nodeFloor), 2),
    ];
  });
}

export function start(): Promise<Figure[]> {
  return inWorld({}, async (w) => {
    await w.heeler('up');
    const addOne = (round: number) => timeStart(w, `t${round}`);
    return [besideNode('`heeler add` to agent start', await interleaved(ROUNDS, addOne, nodeFloor), 3)];
  });
}

export function replace(): Promise<Figure[]> {
  return inWorld({}, async (w) => {
    w.env.MODE = 'hang';
    const killOne = async (round: number) => {
      await w.add(`t${round}`);
      const { pid } = await startOf(w, `t${round}.1`);
      await sleep(100);
      const before = now();
      kill(pid);
      const { at } = await startOf(w, `t${round}.2`);
      await w.heeler('cancel', `t${round}`);
      return at - before;
    };
    return [
      besideNode('`kill -9` to replacement, with its work committed', await interleaved(ROUNDS, killOne, nodeFloor), 2),
    ];
  });
}

export function stall(): Promise<Figure[]> {
  return inWorld({ watchdog: { stall_after: '1s', max_deaths: 1 } }, async (w) => {
    w.env.MODE = 'stall';
    const samples: number[] = [];
    for (let round = 0; round < 7; round++) {
      await w.run(`t${round}`);
      await w.heeler('resume');
      samples.push((await stamp(w, `stopped-t${round}.1`)).at - (await startOf(w, `t${round}.1`)).at - 1_000);
    }
    return [
      {
        name: "A stall's deadline to SIGTERM",
        samples,
        unit: 'ms',
        target: '1000 ms',
        isMet: (value) => value < 1_000,
      },
    ];
  });
}

export function idle(): Promise<Figure[]> {
  return inWorld({}, async (w) => {
    for (let round = 0; round < 20; round++) await w.run(`t${round}`, undefined, '--check', 'true');
    const { pid } = await w.json('status');
    await sleep(5_000);
    const share = await cpuShare(pid, 20_000);
    const megabytes = memoryOf(pid, 'VmRSS');
    return [
      {
        name: 'Idle daemon after 20 tasks: resident memory',
        samples: [megabytes],
        unit: 'MB',
        target: '80 MB',
        isMet: (value) => value < 80,
      },
      { name: 'Idle daemon: CPU', samples: [share], unit: '%', target: 'near 0', isMet: (value) => value < 0.5 },
    ];
  });
}
