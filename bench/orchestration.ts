import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { execute } from '../src/platform/system/execute.ts';
import { CLI } from '../test/support/world.ts';
import { inWorld, stamp } from './agent.ts';
import { besideNode } from './latency.ts';
import { type Figure, interleaved, nodeFloor, repeated, timed, under } from './measure.ts';
import { webhook } from './webhook.ts';

export async function notice(): Promise<Figure[]> {
  const receiver = await webhook();
  const { notify } = receiver;
  return inWorld({ notify }, async (w) => {
    w.env.MODE = 'slow';
    const deliverOne = async (round: number) => {
      const arrival = receiver.arrival();
      await w.add(`t${round}`, undefined, '--check', 'true');
      const ms = (await arrival) - (await stamp(w, `end-t${round}.1`)).at;
      // Past the second in which notices are gathered.
      await sleep(800);
      return ms;
    };
    return [
      besideNode(
        "An agent's exit to a delivered notice, with an instant check",
        await interleaved(15, deliverOne, nodeFloor),
        4,
      ),
    ];
  }).finally(() => receiver.close());
}

/** The script that the plugin runs after each batch of tool calls, for a session that is bound to a task. */
export function hook(): Promise<Figure[]> {
  return inWorld({}, async (w) => {
    await w.heeler('up');
    const session = { session_id: 's', cwd: w.repo };
    await w.start(['hook'], {
      input: JSON.stringify({ ...session, hook_event_name: 'UserPromptSubmit', prompt: 'Task ID: t' }),
    }).outcome;
    const call = { tool_name: 'Edit', tool_input: { file_path: 'a.ts' }, tool_response: 'x'.repeat(4_000) };
    w.write({ payload: JSON.stringify({ ...session, hook_event_name: 'PostToolBatch', tool_calls: [call] }) }, w.out);
    // From a small shell, twenty at a time, since starting a process from this large one would cost more than the hook.
    const each = async (...command: string[]) => {
      const loop = 'for i in $(seq 20); do "$@" <"$OUT/payload" || exit 1; done';
      const options = { cwd: w.repo, env: { ...w.env, CLAUDE_CODE_SESSION_ID: 's' } };
      return (
        (await timed(async () =>
          assert.equal((await execute('sh', ['-c', loop, 'sh', ...command], options)).exit, 0),
        )) / 20
      );
    };
    const [samples, other] = await interleaved(
      11,
      () => each('/bin/sh', join(dirname(CLI), '../plugin/scripts/heeler.sh'), 'after-tools'),
      () => each('bash', '-c', `jq -c '.tool_calls[] | {tool_name, file: .tool_input.file_path}' >>"$OUT/audit"`),
    );
    const beside = { name: 'bash and one jq', samples: other };
    return [
      {
        name: 'The per-tool hook',
        samples,
        unit: 'ms',
        beside,
        target: '5 ms and 0.2x',
        isMet: (value, peer) => value < 5 && value <= peer / 5,
      },
    ];
  });
}

/** A million audit records of 10,000 tasks, and a year of totals for three agents and eight teams. */
const FILL = `
  with recursive n(i) as (select 1 union all select i + 1 from n where i < 1000000)
  insert into audit select 'r' || i, 1700000000000 + i, iif(i % 10000 = 0, 't', 'old' || (i % 10000)), null, 'team' || (i % 8), '@REPO@',
    'edit', 'Edit', 'ok', 'src/file' || (i % 5000), null from n;
  with recursive n(i) as (select 0 union all select i + 1 from n where i < 365 * 3 * 8 * 12 - 1)
  insert into tallies select unixepoch() / 86400 - i / 288, 'agent' || (i % 3), 'team' || (i / 3 % 8), 'cause ' || (i / 24 % 12), 10, 10 from n`;

export function records(): Promise<Figure[]> {
  return inWorld({}, async (w) => {
    await w.run('t');
    await w.heeler('down');
    const database = new DatabaseSync(join(w.home, 'heeler.db'));
    database.exec(FILL.replace('@REPO@', w.repo));
    database.close();
    await w.heeler('up');
    const figures: Figure[] = [];
    for (const command of [
      'audit',
      'audit t',
      'audit --file src/file77',
      'audit --team team3',
      'stats',
      'stats --since 365d',
    ]) {
      const samples = await repeated(7, () => timed(() => w.json(...command.split(' '))));
      figures.push(under(200, 'ms', `\`heeler ${command}\` on 1,000,000 records`, samples));
    }
    return figures;
  });
}
