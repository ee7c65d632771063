import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FakeGitHub } from '../test/support/github.ts';
import type { World } from '../test/support/world.ts';
import { inWorld } from './agent.ts';
import { eventually, type Figure, now, under } from './measure.ts';
import { memoryOf } from './usage.ts';

const POLL_MS = 1_000;
const ROUNDS = 10;
const QUIET_POLLS = 30;
/** At the default `poll`, and with a look at everything every ten minutes. */
const IN_AN_HOUR = { polls: 120, fullLooks: 6 };

/** On a stand-in for GitHub that counts as GitHub says it does. */
export async function forge({ size = 100 }): Promise<Figure[]> {
  return [await onHub(feedback), ...(await onHub((w, hub) => quiet(w, hub, size)))];
}

function onHub<Result>(work: (w: World, hub: FakeGitHub) => Promise<Result>): Promise<Result> {
  return inWorld({}, async (w) => {
    const hub = await new FakeGitHub(w.root).start();
    w.git('remote', 'add', 'origin', hub.gitDir);
    w.git('push', '--quiet', 'origin', 'main');
    w.env.FORGE_TOKEN = hub.token;
    const table = { kind: 'github', url: hub.url, token_env: 'FORGE_TOKEN', poll: `${POLL_MS}ms`, max_rounds: ROUNDS };
    w.configure({ agent: 'claude', forge: table, gate: { checks: [{ run: 'true' }] } });
    return work(w, hub).finally(() => hub.close());
  });
}

async function feedback(w: World, hub: FakeGitHub): Promise<Figure> {
  await w.add('t', undefined, '--merge');
  const samples: number[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    await eventually(async () => hub.comments.length === 2 * (round - 1) && (await w.show('t')).state === 'in_review');
    // The worst moment: just after a look.
    await sleep(2 * POLL_MS + 150 - (Date.now() % POLL_MS));
    const start = now();
    hub.say('writer', 1, `Change ${round}`);
    const started = await eventually(() => readFileSync(join(w.out, 'starts'), 'utf8').split('\n')[round]);
    samples.push(Number.parseFloat(started) * 1_000 - start);
  }
  return under(POLL_MS + 1_000, 'ms', 'From a comment just after a poll of 1 s to the start of the agent', samples);
}

async function quiet(w: World, hub: FakeGitHub, size: number): Promise<Figure[]> {
  await w.plan(
    'add',
    Array.from({ length: size }, (_, n) => ({ id: `t${n}`, prompt: 'Work.', merge: true })),
    '--parallel',
  );
  await eventually(async () => (await w.json('status')).tasks.in_review === size);
  for (const { number, branch } of hub.pulls) {
    hub.say('writer', number, 'LGTM');
    hub.run(hub.git('rev-parse', branch), 'success');
  }
  await eventually(
    async () => (await w.json('inbox')).filter(({ text }) => text.includes('CI: passed')).length === size,
  );
  await w.heeler('issues', 'on');
  await sleep(15 * POLL_MS);

  const costOf = async (work: () => Promise<unknown>) => {
    const before = { ...hub.used };
    await work();
    return {
      rest: hub.used.rest - before.rest,
      graph: hub.used.graph - before.graph,
      requests: hub.used.requests - before.requests,
    };
  };
  const polls = await costOf(() => sleep(QUIET_POLLS * POLL_MS));
  const megabytes = memoryOf((await w.json('status')).pid, 'VmRSS');
  // A new stamp makes heeler look at everything, as the passing of ten minutes does.
  const fullLook = await costOf(() => {
    for (const { number } of hub.pulls) hub.touch(number);
    return sleep(10 * POLL_MS);
  });
  const hourly = (kind: 'rest' | 'graph' | 'requests') => {
    const perPoll = polls[kind] / QUIET_POLLS;
    return [perPoll * IN_AN_HOUR.polls + Math.max(0, fullLook[kind] - 10 * perPoll) * IN_AN_HOUR.fullLooks];
  };
  return [
    under(500, '', `${size} quiet pull requests and \`issues on\`: GraphQL points an hour, of 5,000`, hourly('graph')),
    under(500, '', 'The same: REST requests an hour that count, of 5,000', hourly('rest')),
    {
      name: 'The same: all requests an hour, most of them answered "not modified"',
      samples: hourly('requests'),
      unit: '',
    },
    { name: 'The same: resident memory of the daemon', samples: [megabytes], unit: 'MB' },
  ];
}
