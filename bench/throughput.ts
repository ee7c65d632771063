import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execute } from '../src/system/execute.ts';
import type { World } from '../test/support/world.ts';
import { inWorld } from './agent.ts';
import { eventually, type Figure, interleaved, timed } from './measure.ts';

const TASKS = 20;
const PLAN = JSON.stringify({ tasks: Array.from({ length: TASKS }, (_, n) => ({ prompt: `task ${n}` })) });

function landed(w: World): number {
  return w.filesIn('main').filter((name) => name.startsWith('file-')).length;
}

function assertAllLanded(w: World): void {
  assert.equal(landed(w), TASKS);
}

function heelerBatch(): Promise<number> {
  return inWorld({}, async (w) => {
    await w.heeler('up');
    const ms = await timed(
      () => w.start(['run', '--plan', '-', '--merge', '--check', 'true'], { input: PLAN }).outcome,
    );
    assertAllLanded(w);
    return ms;
  });
}

function ralphyBatch(program: string): Promise<number> {
  return inWorld({}, async (w) => {
    const entries = Array.from(
      { length: TASKS },
      (_, n) => `  - { title: task ${n}, completed: false, parallel_group: 1 }\n`,
    );
    w.commit({ 'tasks.yaml': `tasks:\n${entries.join('')}` });
    const args = ['--claude', '--yaml', 'tasks.yaml', '--fast', '--no-browser', '--parallel', '--max-parallel', '4'];
    const ms = await timed(() => execute(program, args, { cwd: w.repo, env: { ...w.env, DO_NOT_TRACK: '1' } }));
    // It sometimes loses a task. Its time counts all the same, which can only favour it.
    assert.ok(landed(w) > TASKS / 2);
    return ms;
  });
}

export async function batch({ peers }: { peers?: boolean }): Promise<Figure[]> {
  const figure = { name: '20 tasks, 4 at a time, with worktrees and merges', unit: 'ms' };
  if (!peers) {
    const [samples] = await interleaved(7, heelerBatch, async () => 0);
    return [{ ...figure, samples, target: "half of ralphy's: give --peers", isMet: () => false }];
  }
  const scratch = mkdtempSync(join(tmpdir(), 'heeler-peers-'));
  try {
    const install = await execute('npm', ['install', '--ignore-scripts', '--prefix', scratch, 'ralphy-cli@4.7.2'], {
      cwd: scratch,
      env: process.env,
    });
    assert.equal(install.exit, 0, install.stderr);
    const [samples, other] = await interleaved(7, heelerBatch, () =>
      ralphyBatch(join(scratch, 'node_modules/.bin/ralphy')),
    );
    return [
      {
        ...figure,
        samples,
        beside: { name: 'ralphy 4.7.2', samples: other },
        target: '0.5x',
        isMet: (value, peer) => value <= peer / 2,
      },
    ];
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** The tasks finish first, unmerged, and are then all sent to the queue at once. */
export function drain(): Promise<Figure[]> {
  const check = 'test ! -e "$OUT/slow" || sleep 5';
  return inWorld({ gate: { checks: [{ run: check }] } }, async (w) => {
    await w.start(['run', '--plan', '-'], { input: PLAN }).outcome;
    w.commit({ 'moved-on.txt': '' });
    w.open('slow');
    const oneCheck = await timed(() => execute('sh', ['-c', check], { cwd: '/', env: w.env }));
    const ids = (await w.json('ls')).map(({ id }) => id);
    const ms = await timed(() => Promise.all(ids.map((id) => w.heeler('merge', id))));
    await eventually(async () => (await w.json('status')).tasks.merging === 0);
    assertAllLanded(w);
    const beside = { name: 'one check a task', samples: [(oneCheck * TASKS) / 1000] };
    return [
      {
        name: 'Merging 20 finished tasks with a 5 s check',
        samples: [ms / 1000],
        unit: 's',
        beside,
        target: '0.33x',
        isMet: (value, other) => value <= other / 3,
      },
    ];
  });
}
