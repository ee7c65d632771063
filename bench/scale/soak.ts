import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { World } from '../../test/support/world.ts';
import { inWorld } from '../agent.ts';
import { type Figure, timed } from '../measure.ts';
import { memoryOf } from '../usage.ts';

const PLAN = 100;
/** V8 gives memory back some seconds after the last work. */
const SETTLE_MS = 15_000;

/** Of every 20 tasks, six meet a fault in their first attempt, one fails for good, and five merge and may conflict. */
const SCRIPT = `n=\${HEELER_TASK_ID#t}
rm -f broken
case $HEELER_ATTEMPT.$((n % 20)) in
  1.1) echo half >half; kill -9 $$ ;;
  1.2) echo 'it broke' >&2; exit 1 ;;
  1.3) touch broken ;;
  1.5) setsid sleep 600 >/dev/null 2>&1 & ;;
  1.6) echo started; exec sleep 600 ;;
  1.7) echo started; kill -9 $PPID; sleep 600 ;;
  *.9) touch broken ;;
esac
echo "$HEELER_ATTEMPT_ID" >"file$((n % 24))"; seq 200`;

const SETTINGS = {
  agent: 'scripted',
  concurrency: 8,
  watchdog: { stall_after: '2s', backoff: '50ms' },
  gate: { checks: [{ run: 'test ! -e broken' }] },
  merge: { max_conflicts: 50 },
};

export function soak({ size = 300 }): Promise<Figure[]> {
  assert.ok(size % PLAN === 0, `the soak's size must be a multiple of ${PLAN}`);
  return inWorld(SETTINGS, async (w) => {
    w.script('default', SCRIPT);
    const { pid } = await w.json('up');
    // The first hundred load all the code, and bring the caches to their size.
    await runPlan(w, 0);
    const before = await holdings(w, pid);
    const ms = await timed(async () => {
      for (let first = PLAN; first <= size; first += PLAN) await runPlan(w, first);
    });
    const after = await holdings(w, pid);
    const name = `A soak of ${size.toLocaleString('en')} tasks`;
    return [
      { name: `${name}: tasks a second`, samples: [(size / ms) * 1000], unit: '' },
      ...Object.keys(after).map((what): Figure => {
        return {
          name: `${name}: ${what}`,
          samples: [after[what]],
          unit: what === 'resident memory' ? 'MB' : '',
          beside: { name: 'before', samples: [before[what]] },
          target: '1x',
          isMet: (value, other) => value <= other,
        };
      }),
    ];
  });
}

async function runPlan(w: World, first: number): Promise<void> {
  const numbers = Array.from({ length: PLAN }, (_, index) => first + index);
  const tasks = numbers.map((n) => ({ id: `t${n}`, prompt: 'work', merge: n % 4 === 0 }));
  const ended = JSON.parse((await w.plan('run', tasks, '--json')).stdout);
  assert.deepEqual(
    ended.map(({ id, state, reason }) => `${id} ${reason ?? state}`),
    numbers.map((n) => `t${n} ${n % 20 === 9 ? 'max_failures' : 'done'}`),
  );
  for (const n of numbers.filter((n) => n % 20 === 9)) await w.heeler('cancel', `t${n}`);
  await w.heeler('ack', '--all');
}

async function holdings(w: World, pid: number): Promise<Record<string, number>> {
  await sleep(SETTLE_MS);
  const count = (...dirs: string[]) => dirs.flatMap((dir) => readdirSync(dir)).length;
  return {
    'resident memory': memoryOf(pid, 'VmRSS'),
    descriptors: count(`/proc/${pid}/fd`),
    processes: (await w.processes()).length,
    worktrees: w.git('worktree', 'list').split('\n').length,
    'working files': count(...['worktrees', 'jobs', 'trash', 'secrets'].map((dir) => join(w.home, dir))),
  };
}
