import { scriptedAcp } from '../test/support/acp.ts';
import { World } from '../test/support/world.ts';
import { eventually, type Figure, interleaved, nodeFloor, now, under } from './measure.ts';
import { memoryOf } from './usage.ts';

const ROUNDS = 15;
const CALLS = 200;
const STAMP = 'bash -c \'echo $EPOCHREALTIME\' >"$OUT/$HEELER_TASK_ID"';
const PLAIN_AGENT = `require('child_process').execSync(${JSON.stringify(STAMP)}); console.log('Done.')`;

/** From `add` until the agent, a script in Node, runs its first command. */
async function timeStart(w: World, agent: string, id: string): Promise<number> {
  const before = now();
  await w.heeler('add', 'work', '--id', id, '--agent', agent, '--read-only');
  await w.ended(id);
  return Number(w.read(id)) * 1000 - before;
}

/** The bridge loads the SDK while the agent starts, so what it adds depends on how long that takes. */
async function addedToStart(w: World, startupMs: number): Promise<Figure> {
  const slow = (command: string[]) => ['sh', '-c', `sleep ${startupMs / 1000}; exec "$@"`, 'sh', ...command];
  const turns = Array.from({ length: ROUNDS }, () => [{ shell: STAMP }, { says: 'Done.' }]);
  const agents = {
    bridged: { kind: 'acp', command: slow(scriptedAcp(w, `steps-${startupMs}`, turns.flat()).command) },
    plain: { kind: 'command', command: slow(['node', '-e', PLAIN_AGENT]) },
  };
  w.configure({ agents, permissions: 'shell' });
  const time = (agent: string, round: number) => timeStart(w, agent, `${agent}-${startupMs}-${round}`);
  const added = async (round: number) => (await time('bridged', round)) - (await time('plain', round));
  const [samples, floor] = await interleaved(ROUNDS, added, nodeFloor);
  return {
    name: `Added by the ACP bridge to the start of an agent that takes ${startupMs} ms to load`,
    samples,
    unit: 'ms',
    beside: { name: '`node -e 0`', samples: floor },
    target: '3x',
    isMet: (value, node) => value <= 3 * node,
  };
}

async function privateMemory(w: World): Promise<Figure> {
  const calls = Array.from({ length: CALLS }, (_, call) => ({ shell: `echo ${call}` }));
  const busy = scriptedAcp(w, 'busy', [...calls, { shell: 'echo 1 >"$OUT/held"; sleep 600' }]);
  w.configure({ agents: { busy }, permissions: 'shell' });
  await w.add('held', undefined, '--agent', 'busy');
  await eventually(() => w.read('held'));
  const bridge = (await w.show('held')).live.pid;
  return under(25, 'MB', `Private memory of the ACP bridge, after ${CALLS} calls`, [memoryOf(bridge, 'RssAnon')]);
}

/** What the bridge adds to a run, beside an agent of kind `command`. The real agents take seconds to load. */
export async function acp(): Promise<Figure[]> {
  const w = new World();
  try {
    return [await addedToStart(w, 500), await addedToStart(w, 0), await privateMemory(w)];
  } finally {
    await w.destroy();
  }
}
