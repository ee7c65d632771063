import { CLI } from '../support/world.ts';
import { Daemon } from './daemon.ts';
import { type Outcome, playScenario } from './scenario.ts';
import { makeTemplate } from './template.ts';

const AT_A_TIME = 6;

export function seedsFrom(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

/** Plays the seeds on one daemon, a few at a time. It starts no more once an outcome `isEnough`. */
export async function playSeries(
  seeds: number[],
  { cli = CLI, keepFolder = false, isEnough = (_: Outcome) => false } = {},
): Promise<Outcome[]> {
  const daemon = new Daemon(cli);
  const outcomes: Outcome[] = [];
  const left = [...seeds];
  const playOneByOne = async () => {
    while (left.length > 0) {
      const outcome = await playScenario(daemon, left.shift() as number);
      outcomes.push(outcome);
      if (isEnough(outcome)) left.length = 0;
    }
  };
  try {
    await makeTemplate(daemon.world.repo, daemon.world.env);
    await Promise.all(Array.from({ length: AT_A_TIME }, playOneByOne));
    return outcomes;
  } finally {
    await daemon.stop({ keepFolder });
    if (keepFolder) console.log(`The files are kept in ${daemon.world.root}`);
  }
}

export function describe({ seed, acts, faults }: Outcome): string {
  return [`Seed ${seed} (SEED=${seed} npm run accidents)`, ...acts, ...faults.map((fault) => `=> ${fault}`), ''].join(
    '\n',
  );
}
