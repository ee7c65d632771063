import { benchWorld } from '../agent.ts';
import { described, median, tableHead, tableRow, timed, verdict } from '../measure.ts';
import { fill, type Size } from './homes.ts';
import { commands, missingFrom, routes, type Tour, tools } from './requests.ts';

const ROUNDS = 5;
const TOURS: Tour[] = [commands, tools, routes];
const EMPTY: Size = { finished: 0, unacknowledged: 0, queued: 0, files: 1 };
const USUAL: Size = { finished: 1_000, unacknowledged: 20, queued: 100, files: 20 };
const TENFOLD: Size = { finished: 10_000, unacknowledged: 200, queued: 1_000, files: 200 };
/** It prints every task, so its job grows with the history. */
const LISTS_ALL = '`heeler ls --all`';

/** Times every request on four homes in turn. `size` is the number of tasks in the long history. */
export async function growth({ size = 100_000 }): Promise<string> {
  const sizes = [EMPTY, { ...EMPTY, finished: size }, USUAL, TENFOLD];
  const worlds = sizes.map(() => benchWorld({ agent: 'scripted', gate: { max_failures: 1 }, teams: { crew: {} } }));
  const samples = new Map<string, number[][]>();
  let missing: string[];
  try {
    for (const [index, w] of worlds.entries()) await fill(w, sizes[index]);
    for (let round = 0; round < ROUNDS; round++) {
      for (const tour of TOURS) {
        for (const [index, w] of worlds.entries()) {
          const time = async (name: string, request: () => Promise<unknown>) => {
            if (!samples.has(name))
              samples.set(
                name,
                sizes.map(() => []),
              );
            samples.get(name)?.[index].push(await timed(request));
          };
          await tour(w, time, round);
        }
      }
    }
    missing = await missingFrom([...samples.keys()], worlds[0]);
  } finally {
    for (const w of worlds) await w.destroy();
  }

  const pair = (small: number[], large: number[], bound: number | null) => {
    const ratio = median(large) / median(small);
    const judged = bound === null ? '' : ` ${verdict(ratio <= bound)}`;
    return [described(small, 'ms'), described(large, 'ms'), `${ratio.toFixed(1)}x${judged}`];
  };
  return [
    tableHead([
      'Request',
      'Empty home',
      `${size.toLocaleString('en')} finished`,
      'Within 2x',
      'Usual',
      'Ten times',
      'Within 10x',
    ]),
    ...[...samples].map(([name, [empty, long, usual, tenfold]]) =>
      tableRow([name, ...pair(empty, long, name === LISTS_ALL ? null : 2), ...pair(usual, tenfold, 10)]),
    ),
    '',
    `${samples.size} requests were timed.${missing.length > 0 ? ` These have no timing yet: ${missing.join(', ')}` : ''}`,
  ].join('\n');
}
