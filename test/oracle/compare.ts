import { execFile } from 'node:child_process';
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'smol-toml';
import { Random } from '../support/random.ts';
import { World } from '../support/world.ts';
import { changeOf } from './changes.ts';
import { cargo, go, gradle, maven } from './compiled.ts';
import { npm, npmPrepare, pnpm, yarn1, yarn4 } from './node.ts';
import { type Project, VALUES } from './project.ts';
import { pip, poetry, uv } from './python.ts';

export const PROJECTS = { npm, npmPrepare, pnpm, yarn1, yarn4, pip, uv, poetry, go, cargo, maven, gradle };

export function isInstalled({ programs }: Project): boolean {
  return Object.values(programs).every(Boolean);
}

export interface Comparison {
  /** How each task ended. */
  endings: string[];
  /** Where heeler's verdict is not that of a fresh clone. */
  differences: string[];
}

/** Gives seeded changes to heeler, several at a time and with `--merge`, and judges each again in a fresh clone. */
export async function compare(project: Project, seed: number, changes: number): Promise<Comparison> {
  const values = VALUES.map((index) => project.value(index, 0));
  const w = new World({ files: { ...project.files, ...Object.fromEntries(values) } });
  try {
    const gate = await setUp(w, project);
    const oracle = new Oracle(w, `${gate.setup}\n${gate.check}`);
    const random = new Random(seed);
    const comparison: Comparison = { endings: [], differences: [] };
    while (comparison.endings.length < changes) {
      const done = comparison.endings.length;
      const scripts = VALUES.slice(0, changes - done).map((index) => changeOf(random, project, index, gate.check));
      await playRound(w, oracle, new Map(scripts.map((script, index) => [`t${done + index}`, script])), comparison);
    }
    return comparison;
  } finally {
    if (process.env.KEEP) console.log(`Kept ${w.root}`, (await w.heeler('down')).stderr);
    else await w.destroy();
  }
}

function shell(w: World, script: string, cwd: string, env: object) {
  return promisify(execFile)('/bin/sh', ['-ec', script], { cwd, env: { ...w.env, ...env } });
}

/** Returns the commands that `heeler init` has written. */
async function setUp(w: World, project: Project) {
  for (const [name, path] of Object.entries(project.programs)) symlinkSync(path as string, join(w.root, 'bin', name));
  Object.assign(w.env, project.env?.(w));
  w.configure({ gate: { max_failures: 1 } });
  await shell(w, project.prepare ?? '', w.repo, {});
  await w.heeler('init');
  w.git('add', '--all');
  w.git('commit', '--quiet', '--message=Set up');
  const { setup = '', gate } = parse(readFileSync(join(w.repo, 'heeler.toml'), 'utf8')) as Record<string, never>;
  return {
    setup: `(${setup || ':'})`,
    check: gate.checks.map(({ run, dir = '.' }) => `(cd ${dir}; ${run})`).join(' && '),
  };
}

async function playRound(w: World, oracle: Oracle, scripts: Map<string, string>, comparison: Comparison) {
  const tipsOfMain = () => w.git('reflog', 'show', '--format=%H', 'main').split('\n');
  const earlier = tipsOfMain().length;
  for (const [id, script] of scripts) w.script(id, script);
  await w.plan(
    'run',
    [...scripts.keys()].map((id) => ({ id, prompt: 'Change it' })),
    '--merge',
  );
  const tips = tipsOfMain().slice(0, -earlier + 1);
  for (const tip of tips)
    if (!(await oracle.passes(tip))) comparison.differences.push(`main was at ${tip}, which fails`);

  for (const task of await w.json('wait', ...scripts.keys())) {
    const passes = await oracle.passes(task.commit ?? 'main');
    const isRight = task.merged_commit
      ? passes && task.checks.every(({ status }) => status === 'passed')
      : task.reason === 'max_failures' && (!passes || (await oracle.failsOnOneOf(tips, task.commit)));
    comparison.endings.push(task.merged_commit ? 'merged' : passes ? 'failed with others' : 'failed');
    if (!isRight)
      comparison.differences.push(
        `${task.id} ${passes ? 'passes' : 'fails'} in a clone:\n${scripts.get(task.id)}\n${(await w.heeler('show', task.id)).stdout}`,
      );
    if (task.state === 'escalated') await w.heeler('cancel', task.id);
  }
}

/** Runs the gate in a fresh, full clone, with none of the user's own builds in its environment. */
class Oracle {
  private readonly verdicts = new Map<string, boolean>();

  constructor(
    private readonly w: World,
    private readonly script: string,
  ) {}

  /** The files by which tasks differ are no input of any check, so commits that are equal without them share a run. */
  async passes(commit: string): Promise<boolean> {
    const files = this.w.git('ls-tree', '-r', commit).replace(/^.*\tt\d+\.txt\n?/gm, '');
    if (!this.verdicts.has(files)) this.verdicts.set(files, await this.run(commit));
    return this.verdicts.get(files) as boolean;
  }

  async failsOnOneOf(tips: string[], commit: string): Promise<boolean> {
    for (const tip of tips) {
      const tree = await shell(this.w, `git merge-tree --write-tree ${tip} ${commit}`, this.w.repo, {}).catch(
        () => null,
      );
      if (!tree || !(await this.passes(this.w.git('commit-tree', '-m', 'Merge', tree.stdout.trim())))) return true;
    }
    return false;
  }

  private async run(commit: string): Promise<boolean> {
    const { w } = this;
    const clone = join(w.root, `clone-${this.verdicts.size}`);
    w.git('clone', '--quiet', '--no-checkout', '.', clone);
    w.git('-C', clone, 'checkout', '--quiet', commit);
    const env = {
      CI: 'true',
      PATH: w.env.PATH.replace(`${w.repo}/.venv/bin:`, ''),
      POETRY_VIRTUALENVS_IN_PROJECT: 'true',
      VIRTUAL_ENV: undefined,
      CARGO_TARGET_DIR: undefined,
    };
    const passes = await shell(w, this.script, clone, env).then(Boolean, () => false);
    rmSync(clone, { recursive: true });
    return passes;
  }
}
