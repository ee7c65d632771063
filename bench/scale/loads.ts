import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inWorld, landed, prompts, release, setMode, startOf, starts } from '../agent.ts';
import { eventually, type Figure, interleaved, now, share, timed, under } from '../measure.ts';
import { cpuMsOf, cpuShare, megabytesOnDisk, memoryOf } from '../usage.ts';

/** The agents speak every 5 s, and then all finish at once. */
export function crowd({ size = 500 }): Promise<Figure[]> {
  return inWorld({ concurrency: size }, async (w) => {
    setMode(w, 'chatty');
    const { pid } = await w.json('up');
    const startMs = await timed(async () => {
      await w.plan('add', prompts(size));
      await eventually(() => starts(w).length === size);
    });
    await sleep(2_000);
    // Long enough to hold one of the samplings of the agents' own CPU use.
    const busy = await cpuShare(pid, 30_000);
    const [megabytes, before] = [memoryOf(pid, 'VmRSS'), await cpuMsOf(pid)];
    release(w);
    writeFileSync(join(w.out, 'silence'), '\n'.repeat(size), { flag: 'r+' });
    const tasks = await w.json('wait');
    assert.equal(tasks.filter(({ state, attempts }) => state === 'done' && attempts.length === 1).length, size);
    return [
      under(10, '%', `${size} live agents: the daemon's share of a core`, [busy]),
      under(200, 'MB', `${size} live agents: the daemon's resident memory`, [megabytes]),
      { name: `Starting ${size} agents, each in a worktree`, samples: [startMs / 1000], unit: 's' },
      {
        name: `${size} agents end together: the daemon's CPU`,
        samples: [((await cpuMsOf(pid)) - before) / 1000],
        unit: 's',
      },
    ];
  });
}

export async function plan({ size = 10_000 }): Promise<Figure[]> {
  const chain = (count: number) =>
    prompts(count).map((task, n) => ({ ...task, id: `t${n}`, after: n > 0 ? [`t${n - 1}`] : [] }));
  const accept = (tasks: object[]) =>
    inWorld({}, async (w) => {
      await w.heeler('pause');
      return timed(async () => assert.equal((await w.plan('add', tasks, '--check', 'true')).status, 0));
    });
  const figures: Figure[] = [];
  for (const [name, tasks] of Object.entries({ plan: prompts, chain })) {
    const [samples, tenth] = await interleaved(
      3,
      () => accept(tasks(size)),
      () => accept(tasks(size / 10)),
    );
    figures.push({
      ...under(2_000, 'ms', `Accepting a ${name} of ${size.toLocaleString('en')} tasks`, samples),
      beside: { name: 'a tenth of it', samples: tenth },
    });
  }
  return figures;
}

export function files({ size = 50_000 }): Promise<Figure[]> {
  return inWorld(
    {},
    async (w) => {
      w.git('repack', '-adq');
      await w.heeler('up');
      const toEnd: number[] = [];
      const oneTask = async (round: number) => {
        const before = now();
        await w.heeler('run', 'work', '--id', `t${round}`, '--merge', '--check', 'true');
        const { at } = await startOf(w, `t${round}.1`);
        toEnd.push(now() - at);
        assert.equal(landed(w), round + 1);
        return at - before;
      };
      let plain = 0;
      const first = await oneTask(0);
      const times = await interleaved(
        5,
        (round) => oneTask(round + 1),
        () => timed(async () => w.git('worktree', 'add', '--quiet', '--detach', join(w.root, `plain${plain++}`))),
      );
      const name = `${size.toLocaleString('en')} files`;
      return [
        { name: `${name}: \`add\` to agent start, the first time`, samples: [first], unit: 'ms' },
        share(`${name}: the same after that`, times, '`git worktree add`', 0.2),
        { name: `${name}: from there to checked and merged`, samples: toEnd, unit: 'ms' },
      ];
    },
    size,
  );
}

const EVENT = { type: 'assistant', message: { content: [{ type: 'text', text: 'word '.repeat(40) }] } };
const FLOODS = {
  'of text': ['scripted', "yes 'a line of a build log, as long as most are, 0123456789'"],
  'of events': ['streaming', `yes '${JSON.stringify(EVENT)}'`],
  'in one line': ['streaming', "tr '\\0' x </dev/zero"],
};

/** `size` is in MB. */
export async function flood({ size = 1024 }): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [kind, [agent, source]] of Object.entries(FLOODS)) {
    await inWorld({}, async (w) => {
      const { pid } = await w.json('up');
      const result = JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result: 'Done.' });
      const script = `${source} | head -c ${size}M; echo; touch work; echo '${result}'`;
      let task: { state: string } | undefined;
      void w.run('t', script, '--agent', agent).then((ended) => {
        task = ended;
      });
      const [answers, onDisk]: number[][] = [[], []];
      do {
        answers.push(await timed(() => w.heeler('status')));
        onDisk.push(await megabytesOnDisk(w.home));
        await sleep(100);
      } while (!task);
      assert.equal(task.state, 'done');
      const name = `${size} MB ${kind}`;
      figures.push(
        under(200, 'MB', `${name}: the daemon's peak memory`, [memoryOf(pid, 'VmHWM')]),
        { name: `${name}: the most seen on disk`, samples: [Math.max(...onDisk)], unit: 'MB' },
        { name: `${name}: \`heeler status\` meanwhile`, samples: answers, unit: 'ms' },
      );
    });
  }
  return figures;
}
