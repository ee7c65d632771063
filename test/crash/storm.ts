import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listProcesses } from '../../src/execution/runs/process-table.ts';
import { readIfPresent } from '../../src/platform/system/files.ts';
import { Random } from '../support/random.ts';
import { kill, World } from '../support/world.ts';

/** Notes any overlap with an earlier attempt, leaves a detached child, writes its mark, and then acts out its task's part. */
const AGENT = `for pid in $(cat "$OUT/$HEELER_TASK_ID.pids" 2>/dev/null); do
  ps -o state=,command= -p $pid | grep -v '^Z' | grep -q -e 'agent.sh' -e 'sleep 777' && [ "$(ps eww -p $pid | grep -c "HEELER_TASK_ID=$HEELER_TASK_ID ")" = 1 ] && echo "$HEELER_ATTEMPT_ID" >>"$OUT/overlaps"
done
(node -e 'const c = child_process.spawn("sleep", ["777"], { detached: true, stdio: "ignore" }); c.unref(); console.log(c.pid)'; echo $$) >>"$OUT/$HEELER_TASK_ID.pids"
echo "$HEELER_ATTEMPT_ID" >>"$HEELER_TASK_ID.txt"; echo working
case $HEELER_TASK_ID.$HEELER_ATTEMPT in
  killed*.1) kill -9 $$ ;;
  crashes*) exit 1 ;;
  fails*.1) touch "$HEELER_TASK_ID.bad" ;;
  fails*) rm -f "$HEELER_TASK_ID.bad" ;;
  clashes*) { grep -v '^[<=>]' shared; [ $HEELER_ATTEMPT != 1 ] || echo "$HEELER_TASK_ID"; } >next; mv next shared ;;
esac`;
const CHECK = 'test -f provided && test -z "$(ls | grep "\\.bad$")" && git rev-parse HEAD^{tree} >>"$OUT/passed"';
const PARTS = ['plain', 'plain', 'killed', 'crashes', 'fails', 'clashes', 'follows'];

/**
 * Kills the daemon at random moments under real agents, checks, reviews and merges, then holds the result to the promises.
 * With the URL of a PostgreSQL `database`, the work travels through a remote, and is merged there.
 */
export async function storm(seed: number, kills: number, database?: string): Promise<{ tasks: number }> {
  const random = new Random(seed);
  const w = new World({ files: { shared: '', '.gitignore': 'provided\n' } });
  const target = database ? addRemote(w) : '.git';
  w.configure({
    database,
    setup: 'touch provided',
    watchdog: { backoff: '20ms' },
    merge: { max_conflicts: 20 },
    gate: { reviewer: 'other', checks: [{ run: CHECK }] },
  });
  w.script('default', `[ "$HEELER_ROLE" = worker ] || { echo '{"verdict": "pass", "reason": ""}'; exit; }\n${AGENT}`);
  try {
    const ids: string[] = [];
    const adding: Promise<unknown>[] = [];
    const add = () => {
      const id = `${random.pick(PARTS)}${ids.length}`;
      const after = id.startsWith('follows') ? ids.filter((other) => other.startsWith('plain')).slice(-2) : [];
      ids.push(id);
      // One after the other, so that a parent exists before its follower. The daemon may die under any of them.
      adding.push(
        Promise.all(adding).then(() =>
          w.add(id, undefined, '--merge', ...after.flatMap((parent) => ['--after', parent])),
        ),
      );
    };
    await w.heeler('up');
    for (let done = 0; done < kills; ) {
      if (random.chance(0.7)) add();
      await sleep(random.between(0, 700));
      const table = await listProcesses();
      const mine = table.filter(
        (entry) => entry.hasInEnvironment(`HEELER_HOME=${w.home}`) && !entry.hasInEnvironment('HEELER_RUN='),
      );
      // The guardian leads its own process group, and the daemon is its child.
      const daemon = mine.find(({ parent, group }) => parent === group && mine.some(({ pid }) => pid === parent));
      if (daemon) kill(daemon.pid);
      if (daemon) done++;
    }
    await Promise.all(adding);
    await w.heeler('wait');
    await audit(w, ids, target);
    return { tasks: ids.length };
  } catch (error) {
    (error as Error).message += ` (seed ${seed})\n${readIfPresent(join(w.home, 'daemon.log'))?.slice(-2_000)}`;
    throw error;
  } finally {
    await w.destroy();
  }
}

function addRemote(w: World): string {
  const remote = join(w.root, 'remote.git');
  w.git('init', '--quiet', '--bare', '--initial-branch=main', remote);
  w.git('--git-dir', remote, 'config', 'core.logAllRefUpdates', 'true');
  w.git('remote', 'add', 'origin', remote);
  w.git('push', '--quiet', 'origin', 'main');
  return remote;
}

/** `target` is the git directory that the work is merged into. */
async function audit(w: World, ids: string[], target: string): Promise<void> {
  const git = (...args: string[]) => w.git('--git-dir', target, ...args);
  const tasks = await w.json('ls');
  const endings = (await w.json('inbox')).filter(({ kind }) => kind === 'done' || kind === 'escalated');
  assert.deepEqual(
    tasks.map(({ id }) => id),
    ids,
    'no task is lost',
  );
  assert.deepEqual(endings.map(({ task_id }) => task_id).sort(), ids.toSorted(), 'each task has one notice');
  assert.equal(w.read('overlaps'), '', 'no task has two agents at once');
  const attempts = tasks.flatMap((task) => [
    ...task.attempts.map(({ id }) => id),
    ...task.reviews.map(({ id }) => `review-${id}`),
  ]);
  assert.deepEqual(w.lines('starts').sort(), attempts.sort(), 'each attempt is started once');
  for (const task of tasks) {
    const crashes = task.id.startsWith('crashes');
    const deaths = crashes ? Array(3).fill('error_crash') : task.id.startsWith('killed') ? ['process_gone'] : [];
    const found = [task.state, task.retry_count, task.attempts.flatMap(({ cause }) => cause ?? [])];
    assert.deepEqual(
      found,
      [crashes ? 'escalated' : 'done', task.id.startsWith('fails') ? 1 : 0, deaths],
      `a crash changes no outcome: ${JSON.stringify(task)}`,
    );
    const marks = git('show', `${crashes ? task.branch : 'main'}:${task.id}.txt`);
    assert.deepEqual(
      marks.split('\n'),
      task.attempts.map(({ id }) => id),
      "every attempt's work is kept",
    );
  }
  assert.deepEqual(
    git('show', 'main:shared').split('\n').filter(Boolean).sort(),
    ids.filter((id) => id.startsWith('clashes')).sort(),
    'no merge drops a line',
  );
  const passed = new Set(w.lines('passed'));
  const tips = git('reflog', 'show', '--format=%T', 'main').split('\n').slice(0, -1);
  assert.deepEqual(
    tips.filter((tree) => !passed.has(tree)),
    [],
    'main only ever points at a tree that passed',
  );
  assert.equal(w.git('status', '--porcelain'), '', "the user's checkout is clean");

  const worktrees = readdirSync(join(w.home, 'worktrees')).filter((name) => !name.startsWith('.'));
  const ofEscalated = tasks.filter(({ state }) => state === 'escalated').map(({ worktree }) => basename(worktree));
  assert.deepEqual(worktrees.sort(), ofEscalated.sort(), 'only escalated tasks have a worktree');
  await w.heeler('down');
  for (let tries = 0; tries < 100 && (await w.processes()).length > 0; tries++) await sleep(50);
  assert.deepEqual(await w.processes(), [], 'no process is left over');
}
