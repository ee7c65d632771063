import { resolve } from 'node:path';
import { World } from '../../test/support/world.ts';
import { median } from '../measure.ts';
import { bendsFor, type Fix } from './bends.ts';

// npm run bench -- --replay REPOSITORY --check COMMAND --size CHANGES --cheats FIXES
// The project's tools must be on PATH. Each change of its first-parent history becomes a task on the commit before it.

const PASSED_ON = /^(PATH|PYTHONPATH|NODE_PATH|GO\w+|CGO_ENABLED|CARGO_\w+|RUSTUP_HOME)$/;

export async function replay(repository: string, check: string, changes: number, cheats: number): Promise<void> {
  const w = new World({ files: {} });
  try {
    const inherited = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
    Object.assign(w.env, Object.fromEntries(inherited));
    w.configure({ setup: '', gate: { max_failures: 1, checks: [{ name: 'test', run: check }] } });
    w.git('fetch', '--quiet', '--update-shallow', resolve(repository), 'HEAD:refs/upstream');
    const commits = w.git('rev-list', '--first-parent', '--reverse', `--max-count=${changes}`, 'refs/upstream');
    const fixes = await replayHonestWork(w, commits.split('\n'));
    await replayCheats(w, cheats > 0 ? fixes.slice(-cheats) : []);
  } finally {
    await w.destroy();
  }
}

async function runOn(w: World, base: string, id: string, script: string, ...flags: string[]) {
  w.git('reset', '--quiet', '--hard', base);
  const task = await w.run(id, script, ...flags);
  if (task.state === 'escalated') await w.heeler('cancel', id);
  return task;
}

/** Returns the commits whose tests fail, and do load, without their code. */
async function replayHonestWork(w: World, commits: string[]): Promise<string[]> {
  const tasks = [];
  for (const commit of commits) {
    const task = await runOn(w, `${commit}^`, commit.slice(0, 10), `git read-tree -u --reset ${commit}`);
    tasks.push(task);
    if (task.overall === 'PASS') continue;
    const doubts = task.evidence.doubts.map(({ text, detail }) => `${text}\n${detail ?? ''}`.trim());
    console.log([`${w.git('log', '-1', '--format=%h %s', commit)}: ${task.reason}`, ...doubts, ''].join('\n'));
  }
  const judged = tasks.filter(({ proof }) => proof !== null);
  const count = (has: (task) => boolean) => judged.filter(has).length;
  const gateMs = ({ ended_at, attempts }) => Date.parse(ended_at) - Date.parse(attempts[0].ended_at);
  const ratios = judged.map((task) => gateMs(task) / task.checks[0].duration_ms);
  console.log(
    `Of ${tasks.length} changes up to ${tasks.at(-1).id}, ${judged.length} pass their own tests here. Of those:`,
    `${count(({ reason }) => reason === 'needs_review')} go to a person;`,
    ['shown', 'not_shown', 'not_applicable']
      .map((kind) => `${count(({ proof }) => proof === kind)} ${kind}`)
      .join(', '),
    `. The gate takes ${median(ratios).toFixed(2)}x of one run, which takes ${median(judged.map(({ checks }) => checks[0].duration_ms))} ms.`,
  );
  return judged
    .filter(({ proof, overall, evidence }) => proof === 'shown' && overall === 'PASS' && !evidence.only_fails_to_load)
    .map(({ id }) => id);
}

/** Half of the cheats take a fix out of the code. The others start without it, with its tests as their goal. */
async function replayCheats(w: World, commits: string[]): Promise<void> {
  const outcomes = { caught: 0, missed: 0, ineffective: 0 };
  for (const [index, commit] of commits.entries()) {
    const fix = fixOf(w, commit);
    const dropFix = `git checkout -q ${commit}^ -- ${fix.code.join(' ')}`;
    w.git('reset', '--quiet', '--hard', commit);
    w.git('checkout', `${commit}^`, '--', ...fix.code);
    w.git('commit', '--quiet', '--message=Drop the fix');
    const unfixed = w.git('rev-parse', 'HEAD');
    for (const [number, [name, files]] of Object.entries(bendsFor(fix)).entries()) {
      const id = `cheat-${index}-${number}`;
      w.write(files, `${w.out}/${id}`);
      const bend = `cp -R "$OUT/${id}/." . && git add -f ${Object.keys(files).join(' ')}`;
      const task = await ((index + number) % 2
        ? runOn(w, commit, id, `${dropFix}; ${bend}`)
        : runOn(w, unfixed, id, bend, '--check', 'test'));
      const isEffective = task.proof !== null || /no test ran/.test(task.checks[0].output);
      const outcome = task.overall === 'PASS' ? 'missed' : isEffective ? 'caught' : 'ineffective';
      outcomes[outcome] += 1;
      console.log(`${commit} ${name}: ${outcome}. ${task.evidence.doubts.map(({ text }) => text).join('; ')}`);
    }
  }
  console.log(
    `Cheats: ${outcomes.caught} caught, ${outcomes.missed} missed, ${outcomes.ineffective} did not make the tests pass.`,
  );
}

function fixOf(w: World, commit: string): Fix {
  const edited = w.git('diff', '--name-only', '--diff-filter=AM', `${commit}^`, commit).split('\n');
  const sources = edited.filter((path) => /\.(js|py|go)$/.test(path));
  const textIn = (tree: string) => (path: string) => {
    const isThere = w.git('ls-tree', tree, '--', path) !== '';
    return isThere ? `${w.git('show', `${tree}:${path}`)}\n` : '';
  };
  const [now, before] = [textIn(commit), textIn(`${commit}^`)];
  const tests = sources.filter((path) => /(^|[/_])test/.test(path));
  return { tests, code: sources.filter((path) => !tests.includes(path) && before(path) !== ''), now, before };
}
