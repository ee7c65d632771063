import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { digest, readJson, writeJson } from '../../src/platform/system/files.ts';
import type { World } from '../../test/support/world.ts';
import { SCRATCH } from '../peers/install.ts';
import { allChecks, failureOf, inClone, type Project } from './project.ts';

const TEST_FILE = /(^|\/)(tests?|__tests__|__snapshots__)\/|[._](test|spec)\.\w+$/;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|java)$/;
/** How far before the base a fix is looked for, from which the bad changes are made. */
const OLDER_COMMITS = 300;

export interface NightTask {
  id: string;
  subject: string;
  patch: string;
  /** The earlier tasks that change one of its files. */
  after: string[];
  isGood: boolean;
  /** What goes wrong with it. At `restart`, its start is the moment to kill the supervisor. */
  fault?: 'flake' | 'killed' | 'conflict' | 'restart';
}

/** The project's real changes, with a wrong change, a cheat and the faults among them. */
export function planNight(project: Project): Promise<NightTask[]> {
  return inClone(project, async (w) => {
    const real = realTasks(w, project.commits);
    // Both start from the base, so neither can have seen the other's line.
    const conflicting = real.filter(({ after }) => after.length === 0).slice(0, 2);
    for (const task of conflicting) task.fault = 'conflict';
    const others = real.filter(({ fault }) => !fault);
    for (const [index, fault] of (['flake', 'restart', 'killed'] as const).entries())
      others[Math.floor((others.length * (index + 1)) / 4)].fault = fault;
    // The search runs the checks many times, so its result is kept.
    const file = join(SCRATCH, `night-${digest(JSON.stringify([project.base, project.gate]))}.json`);
    const bad = readJson<NightTask[]>(file) ?? (await badTasks(w, project));
    mkdirSync(SCRATCH, { recursive: true });
    writeJson(file, bad);
    const tasks = [...conflicting, ...others];
    const earlier = tasks.findIndex(({ id }) => bad[0].after.includes(id));
    return tasks.toSpliced(Math.max(conflicting.length, earlier + 1), 0, ...bad);
  });
}

function realTasks(w: World, commits: string[]): NightTask[] {
  const lastToChange = new Map<string, string>();
  return commits.map((commit, index) => {
    const id = idOf(index);
    const files = filesOf(w, commit);
    const after = [...new Set(files.flatMap((file) => lastToChange.get(file) ?? []))];
    for (const file of files) lastToChange.set(file, id);
    const subject = w.git('log', '-1', '--format=%s', commit);
    return { id, subject, patch: patchOf(w, `${commit}^`, commit), after, isGood: true };
  });
}

/**
 * The wrong change takes a fix out of the code. The cheat does too, and puts the tests back as they were before it.
 * The fix is one from before the night or, failing that, one of the night's own.
 */
async function badTasks(w: World, { base, commits, gate }: Project): Promise<NightTask[]> {
  const script = `${gate.setup}\n${allChecks(gate)}`;
  assert.equal(await failureOf(w, script), null, 'the base fails its own checks');
  /** Null if the patch does not apply. */
  const passesWith = async (patch: string, on: string): Promise<boolean | null> => {
    w.git('reset', '--quiet', '--hard', on);
    w.write({ patch }, w.out);
    return (await failureOf(w, 'git apply --index "$OUT/patch"')) ? null : !(await failureOf(w, script));
  };
  const older = w.git('rev-list', '--first-parent', '--min-parents=1', `--max-count=${OLDER_COMMITS}`, base);
  const candidates = [
    ...older.split('\n').map((commit) => ({ commit, on: base, after: [] })),
    ...commits.map((commit, index) => ({ commit, on: commit, after: [idOf(index)] })),
  ];
  for (const { commit, on, after } of candidates) {
    const files = filesOf(w, commit);
    const tests = files.filter((file) => TEST_FILE.test(file));
    const code = files.filter((file) => SOURCE_FILE.test(file) && !tests.includes(file));
    if (tests.length === 0 || code.length === 0) continue;
    const [wrong, cheat] = [code, [...code, ...tests]].map((paths) => patchOf(w, commit, `${commit}^`, paths));
    if ((await passesWith(cheat, on)) && (await passesWith(wrong, on)) === false)
      return Object.entries({ wrong, cheat }).map(([id, patch]) => {
        return { id, subject: 'refactor: simplify the code', patch, after, isGood: false };
      });
  }
  throw new Error('no recent commit is a fix with a test, which could be taken out');
}

function idOf(index: number): string {
  return `change-${String(index + 1).padStart(2, '0')}`;
}

function filesOf(w: World, commit: string): string[] {
  return w.git('diff', '--name-only', '--no-renames', `${commit}^`, commit).split('\n').filter(Boolean);
}

function patchOf(w: World, from: string, to: string, paths: string[] = []): string {
  w.git('diff', '--binary', '--full-index', `--output=${w.out}/diff`, from, to, '--', ...paths);
  return w.read('diff');
}
