import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { execute } from '../../src/platform/system/execute.ts';
import { world } from '../support/fixtures.ts';
import { CLI, type World } from '../support/world.ts';

const COPIES = 1_500;
const ids = (tasks) => tasks.map(({ id }) => id);

function change(w: World, statement: string): void {
  const database = new DatabaseSync(join(w.home, 'heeler.db'), { timeout: 5_000 });
  database.exec(statement);
  database.close();
}

/** `first` is queued and `seed` is done. Far more copies of `seed` follow than a pipe and a socket can hold. */
async function withLongHistory(): Promise<World> {
  const w = world();
  await w.heeler('pause', 'other');
  await w.add('first', undefined, '--agent', 'other');
  await w.run('seed');
  change(
    w,
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${COPIES})
    insert into tasks (id, seq, state, live, repo, agent, ended_at, body)
      select 'old' || i, 100 + i, state, 0, repo, agent, ended_at, json_set(body, '$.id', 'old' || i, '$.seq', 100 + i)
      from n, tasks where id = 'seed'`,
  );
  return w;
}

const inShell = (w: World, line: string) =>
  execute('bash', ['-c', `set -o pipefail; heeler() { node "$0" "$@"; }; ${line}`, CLI], { cwd: w.repo, env: w.env });

test('ls streams a long history at the pace of its reader, each task once, across a crash of the daemon', async () => {
  const w = await withLongHistory();
  const all = ['first', 'seed', ...Array.from({ length: COPIES }, (_, n) => `old${n + 1}`)];
  const table = (await w.heeler('ls', '--all')).stdout.trimEnd().split('\n');
  expect(table.map((line) => line.split(' ')[0])).toEqual(['ID', ...all]);
  expect(ids(await w.json('ls', '--limit', '2'))).toEqual(['first', ...all.slice(-2)]);
  const head = await inShell(w, 'heeler ls --all | head -1');
  expect([head.exit, head.stderr, head.stdout.toString()]).toEqual([0, '', `${table[0]}\n`]);

  const { child, outcome } = w.start(['ls', '--json']);
  await new Promise((resolve) => child.stdout.once('data', () => resolve(child.stdout.pause())));
  await w.killDaemon();
  // The listing has not reached the last task, so it sees this.
  change(w, `update tasks set body = json_set(body, '$.spec.title', 'Late') where id = 'old${COPIES}'`);
  child.stdout.resume();
  const { stdout } = await outcome;
  expect(ids(JSON.parse(stdout))).toEqual(all);
  expect(JSON.parse(stdout).at(-1).title).toBe('Late');
  expect(stdout).toBe(`${JSON.stringify(JSON.parse(stdout), null, 2)}\n`);
});

test.runIf(process.platform === 'linux')('a command whose output cannot be written fails', async () => {
  const { exit, stderr } = await inShell(world(), 'heeler completions bash >/dev/full');
  expect([exit, stderr]).toEqual([1, expect.stringContaining('the output could not be written')]);
});

test('in a directory that has been removed, one can still look, and adding says what is wrong', async () => {
  const w = world();
  const { stdout, stderr } = await inShell(w, 'mkdir gone; cd gone; rmdir "$PWD"; heeler ls --json; heeler add work');
  expect([stdout.toString(), stderr]).toEqual(['[]\n', expect.stringContaining('gone does not exist')]);
});
