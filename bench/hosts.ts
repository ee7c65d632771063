import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { readJson } from '../src/platform/system/files.ts';
import { Home } from '../src/platform/system/home.ts';
import { freePort } from '../src/platform/system/port.ts';
import { Machines } from '../test/support/machines.ts';
import { Postgres } from '../test/support/postgres.ts';
import type { World } from '../test/support/world.ts';
import { prompts, startOf } from './agent.ts';
import { type Figure, now, repeated, timed, under } from './measure.ts';

const AGENT =
  'echo "$EPOCHREALTIME $$ $HEELER_ATTEMPT_ID" >>"$OUT/starts"; echo x >"$HEELER_TASK_ID"; [ -z "$HANG" ] || sleep 600';
const DAEMONS = [1, 2, 4];

/** Hosts on this machine, with a PostgreSQL of their own on loopback, which syncs each commit. */
async function inFleet<Result>(
  count: number,
  env: Record<string, string>,
  work: (fleet: Machines, postgres: Postgres) => Promise<Result>,
): Promise<Result> {
  const postgres = new Postgres(await freePort());
  const agents = { scripted: { command: ['bash', '-c', AGENT], env } };
  const fleet = new Machines(postgres.createDatabase(), [...'abcd'.slice(0, count)], { agents });
  try {
    await fleet.up();
    return await work(fleet, postgres);
  } finally {
    await fleet.destroy();
    postgres.destroy();
  }
}

/** All that `prepare` does for a task without a set-up is git, so the time from its dispatch to its end is left out. */
export function handover(): Promise<Figure[]> {
  return inFleet(2, {}, async ({ all: [a], url }, postgres) => {
    await a.run('clone', '', '--host', 'b');
    const withGit: number[] = [];
    const withoutGit = await repeated(21, async (round) => {
      await a.add(`t${round}`, '', '--host', 'b');
      const { at } = await startOf(a, `t${round}.1`);
      const { created_at, attempts } = await a.ended(`t${round}`);
      const query = `select body::json->>'at' from decisions where body like '%"t${round}~1"%' order by revision limit 1`;
      const git = Date.parse(attempts[0].started_at) - Number(postgres.sql(url, query));
      withGit.push(at - Date.parse(created_at));
      return at - Date.parse(created_at) - git;
    });
    return [
      under(100, 'ms', 'Enqueue to agent start on another host, git aside', withoutGit),
      { name: 'The same with git: a fetch, a checkout and a worktree', unit: 'ms', samples: withGit },
    ];
  });
}

/** The host dies just after a heartbeat, which is the longest case. */
export function failover(): Promise<Figure[]> {
  return inFleet(2, { HANG: '1' }, async (fleet) => {
    const [a, b] = fleet.all;
    await a.json('drain');
    await a.add('job');
    await startOf(a, 'job.1');
    await a.json('undrain');
    await fleet.powerOff(b);
    const died = now();
    return [
      under(90, 's', "A dead host's task starts on another, by default", [
        ((await startOf(a, 'job.2')).at - died) / 1000,
      ]),
    ];
  });
}

export async function fleets(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const count of DAEMONS) {
    const hosts = `${count} daemon${count > 1 ? 's' : ''}`;
    await inFleet(count, {}, async ({ all, url }, postgres) => {
      const [a] = all;
      const decisions = () => Number(postgres.sql(url, 'select max(revision) from decisions'));
      const before = decisions();
      const tasks = await repeated(3, async () => 100_000 / (await timed(() => a.plan('run', prompts(100)))));
      const perTask = (decisions() - before) / 300;
      await a.json('pause');
      const ids = (await a.plan('add', prompts(1_000))).stdout.trim().split('\n');
      const rate = await repeated(3, async () => 1_000_000 / (await timed(() => tellAll(all, [...ids]))));
      figures.push(
        {
          name: `Whole tasks, fetch to push (${perTask.toFixed(1)} decisions each), ${hosts}`,
          unit: '/s',
          samples: tasks,
        },
        { name: `Decisions alone, ${hosts}`, unit: '/s', samples: rate },
      );
    });
  }
  return figures;
}

/** A message is a decision that rewrites a task and its journal, and starts no process. Each host has four senders. */
async function tellAll(hosts: World[], ids: string[]): Promise<void> {
  const send = async (host: World) => {
    const home = new Home(host.home);
    const socketKey = readJson(home.socketKey);
    for (let id = ids.pop(); id; id = ids.pop()) {
      const request = {
        method: 'tell',
        params: { id, text: 'hello' },
        key: `${now()}`,
        cwd: '/',
        env: {},
        installedAt: 0,
        socketKey,
      };
      const socket = connect(home.socket);
      socket.once('data', () => socket.end()).write(`${JSON.stringify(request)}\n`);
      const reply = await text(socket);
      if (!reply.startsWith('{"result"')) throw new Error(reply);
    }
  };
  await Promise.all(hosts.flatMap((host) => [host, host, host, host].map(send)));
}
