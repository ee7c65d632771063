import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { World } from '../../test/support/world.ts';
import { landed, release, setMode, starts } from '../agent.ts';
import { described, eventually, median, now, tableHead, tableRow, timed, verdict } from '../measure.ts';
import { megabytesOnDisk, memoryOf, treeOf } from '../usage.ts';
import { BATCH, type Contender, type Entrant, leaveOnAbort, withEntrants } from './contender.ts';
import { begin, FAULTS, killAgent } from './faults.ts';
import { heeler } from './heeler.ts';
import { paperclip } from './paperclip.ts';
import { pm2 } from './pm2.ts';
import { ralphTui, ralphTuiByDefault } from './ralph-tui.ts';
import { ralphy } from './ralphy.ts';

const PEERS: Record<string, Contender> = {
  pm2,
  ralphy,
  'ralph-tui': ralphTui,
  'ralph-tui-defaults': ralphTuiByDefault,
  paperclip,
};
/** A tool that has spent this long on one figure sits out its other rounds. */
const BUDGET_MS = 20_000;
/** V8 gives memory back some seconds after the last work. */
const IDLE_MS = 20_000;

/** Each tool's samples, heeler's first. A tool that cannot do the thing has none. */
type Samples = number[][];

async function inTurn(
  entrants: Entrant[],
  rounds: number,
  sample: (entrant: Entrant, round: number) => Promise<number | undefined>,
): Promise<Samples> {
  const records = entrants.map((entrant) => ({ entrant, samples: [] as number[], ms: 0 }));
  for (let round = 0; round < rounds; round++) {
    for (const record of records.filter(({ ms, samples }) => ms < BUDGET_MS && samples.length === round)) {
      record.ms += await timed(async () =>
        record.samples.push(...[(await sample(record.entrant, round)) ?? []].flat()),
      );
      // What a tool does after it has answered must not count against the next.
      await sleep(100);
    }
  }
  return records.map(({ samples }) => samples);
}

/** The target is a share of the best among those peers that `count`. */
function relative(
  name: string,
  entrants: Entrant[],
  all: Samples,
  share: number,
  counts: (peer: Contender) => boolean,
): string {
  const rivals = all.filter((samples, index) => index > 0 && samples.length > 0 && counts(entrants[index].contender));
  const ratio = median(all[0]) / Math.min(...rivals.map(median));
  const cells = all.map((samples) => (samples.length > 0 ? described(samples, 'ms') : 'none'));
  const judged = rivals.length > 0 ? [`${ratio.toFixed(2)}x`, `${share}x`, verdict(ratio <= share)] : ['', '', ''];
  return tableRow([name, ...cells, ...judged]);
}

function bounded(name: string, megabytes: number[], bound: number): string {
  const cells = megabytes.map((value) => described([value], 'MB'));
  return tableRow([name, ...cells, '', `${bound} MB`, verdict(megabytes[0] < bound)]);
}

/** So that each round finds a repository of the same size. */
function clearFiles(w: World): void {
  w.git('rm', '--quiet', '--ignore-unmatch', 'file-*');
  w.git('commit', '--quiet', '--all', '--allow-empty', '--message=Clear');
}

/** In the order in which they are taken, on tools that stay up throughout. */
const FIGURES: Record<string, (entrants: Entrant[]) => Promise<string>> = {
  async start(entrants) {
    const samples = await inTurn(entrants, 11, async ({ w, session }, round) => {
      const [count, submit] = [starts(w).length, await session.task(`t${round}`)];
      const before = now();
      await submit();
      const { at } = await eventually(() => starts(w)[count]);
      await session.settle(`t${round}`);
      return at - before;
    });
    return relative('Submit to agent start', entrants, samples, 0.5, (peer) => peer.supervisesAgents);
  },

  async status(entrants) {
    const samples = await inTurn(entrants, 11, async ({ session }) => session.status && timed(session.status));
    return relative('Status command', entrants, samples, 0.5, () => true);
  },

  /** A tool with no daemon is measured while it waits for an agent, so all are. */
  async memory(entrants) {
    const agents: number[] = [];
    for (const entrant of entrants) agents.push((await begin(entrant, 'waiting', 'held')).pid);
    await sleep(IDLE_MS);
    const megabytes: number[] = [];
    for (const [index, { w, session }] of entrants.entries()) {
      const [main, ...others] = await treeOf(await session.pid());
      const helpers = others.filter((pid) => pid !== agents[index]);
      megabytes.push(helpers.reduce((sum, pid) => sum + memoryOf(pid, 'Pss'), memoryOf(main, 'VmRSS')));
      release(w);
      await session.settle('waiting');
      setMode(w, 'work');
    }
    return bounded('Idle memory', megabytes, 80);
  },

  async batch(entrants) {
    const samples = await inTurn(entrants, 7, async ({ w, session, contender }) => {
      if (contender.merges) clearFiles(w);
      const [count, runAll] = [starts(w).length, await session.batch()];
      const ms = await timed(runAll);
      assert.ok(starts(w).length - count > BATCH.tasks / 2, w.read('log').slice(-2_000));
      // A peer sometimes loses a task. Its time counts all the same, which can only favour it.
      if (contender.merges)
        assert.ok(landed(w) >= BATCH.tasks / (contender === heeler ? 1 : 2), w.read('log').slice(-2_000));
      return ms;
    });
    return relative('20 tasks, 4 at a time', entrants, samples, 0.5, (peer) => peer.merges);
  },

  async replace(entrants) {
    const samples = await inTurn(entrants, 7, async (entrant, round) => {
      const ms = await killAgent(entrant, `killed${round}`);
      if (ms !== undefined) await entrant.session.settle(`killed${round}`);
      return ms;
    });
    return relative('`kill -9` to a new agent', entrants, samples, 0.05, (peer) => peer.supervisesAgents);
  },
};

/** The tools meet a fault side by side, each newly started. Nothing here is timed, so two faults go at once. */
function faults(contenders: Contender[]): Promise<string[]> {
  const twoAtOnce = pLimit(2);
  return Promise.all(
    Object.entries(FAULTS).map(async ([name, { watchful, meet }]) => {
      const handlings = await twoAtOnce(() =>
        withEntrants(contenders, watchful, (entrants) => Promise.all(entrants.map(meet))),
      );
      const cells = handlings.map(({ isRight, saw }) => `${isRight ? 'right' : '**wrong**'}: ${saw}`);
      return tableRow([name, ...cells, '', 'right', verdict(handlings[0].isRight)]);
    }),
  );
}

/** `names` may hold peers and figures. Where it holds none of a kind, all are taken. */
export async function compare(names: string[]): Promise<void> {
  const [peerNames, figureNames] = [Object.keys(PEERS), ['size', ...Object.keys(FIGURES), 'faults']];
  const known = [...peerNames, ...figureNames];
  for (const name of names) assert.ok(known.includes(name), `${name} is none of ${known.join(', ')}`);
  const [peers, figures] = [peerNames, figureNames].map((all) => {
    const chosen = all.filter((name) => names.includes(name));
    return chosen.length > 0 ? chosen : all;
  });
  const contenders = [heeler, ...peers.map((name) => PEERS[name])];
  const folders: string[] = [];
  for (const contender of contenders) folders.push(await contender.install());

  leaveOnAbort();
  console.log(tableHead(['Figure', ...contenders.map(({ name }) => name), 'Ratio', 'Target', '']));
  if (figures.includes('size'))
    console.log(bounded('Installed size', await Promise.all(folders.map(megabytesOnDisk)), 50));
  const measures = figures.flatMap((name) => FIGURES[name] ?? []);
  await withEntrants(measures.length > 0 ? contenders : [], false, async (entrants) => {
    for (const measure of measures) console.log(await measure(entrants));
  });
  if (figures.includes('faults')) console.log((await faults(contenders)).join('\n'));
}
