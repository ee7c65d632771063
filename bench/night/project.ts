import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'smol-toml';
import { execute } from '../../src/platform/system/execute.ts';
import { OUTSIDE_TMP } from '../../test/support/confined.ts';
import { DEFAULT_HOME, World } from '../../test/support/world.ts';

/** What the project's toolchain needs of this environment. */
const PASSED_ON = /^(GO\w+|CGO_ENABLED|CARGO_HOME|RUSTUP_HOME|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+|PIP_\w+|UV_\w+)$/;

export interface Gate {
  setup: string;
  checks: { name: string; run: string }[];
}

export interface Project {
  repository: string;
  /** The commit on which the night starts. */
  base: string;
  /** The real changes that follow it, oldest first. */
  commits: string[];
  gate: Gate;
}

/** `given` replaces the set-up or the checks that `heeler init` finds. */
export async function readProject(path: string, size: number, given: { setup?: string; check?: string }) {
  const repository = resolve(path);
  const log = ['-C', repository, 'rev-list', '--first-parent', '--reverse', `--max-count=${size + 1}`, 'HEAD'];
  const [base, ...commits] = execFileSync('git', log, { encoding: 'utf8' }).trim().split('\n');
  assert.equal(commits.length, size, `${repository} has fewer than ${size} changes`);
  const found = await inClone({ repository, base }, async (w) => {
    await w.heeler('init');
    return parse(readFileSync(join(w.repo, 'heeler.toml'), 'utf8')) as { setup?: string; gate?: Partial<Gate> };
  });
  const checks = given.check ? [{ name: 'test', run: given.check }] : found.gate?.checks;
  assert.ok(checks?.length, '`heeler init` finds no check, so give one with --check');
  return { repository, base, commits, gate: { setup: given.setup ?? found.setup ?? '', checks } };
}

/** Runs `work` for a new user, whose repository is at the base. It holds the project's later commits on no branch. */
export async function inClone<Result>(
  { repository, base }: Pick<Project, 'repository' | 'base'>,
  work: (w: World) => Promise<Result>,
): Promise<Result> {
  // Under the temporary folder, which confined runs can write, heeler could give them no hard links.
  const w = new World({ under: OUTSIDE_TMP, home: DEFAULT_HOME, files: {} });
  try {
    Object.assign(w.env, Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))), {
      PATH: `${join(w.root, 'bin')}:${process.env.PATH}`,
      DO_NOT_TRACK: '1',
      npm_config_offline: 'false',
      npm_config_fund: 'false',
      npm_config_registry: execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim(),
    });
    w.write({ '.gitconfig': '[user]\nname = bench\nemail = bench@localhost\n' }, w.env.HOME);
    // pnpm stays the one on PATH, and downloads no other.
    w.write({ '.npmrc': 'manage-package-manager-versions=false\n' }, w.env.HOME);
    w.git('fetch', '--quiet', '--no-tags', '--update-shallow', repository, 'HEAD');
    w.git('reset', '--quiet', '--hard', base);
    return await work(w);
  } finally {
    await w.destroy();
  }
}

export function allChecks({ checks }: Gate): string {
  return checks.map(({ run }) => run).join(' && ');
}

/** Runs a script as CI would. Returns the end of its output if it fails. */
export async function failureOf(w: World, script: string, cwd = w.repo): Promise<string | null> {
  const { exit, stdout, stderr } = await execute('/bin/sh', ['-ec', script], { cwd, env: { ...w.env, CI: 'true' } });
  return exit === 0 ? null : `${stdout}${stderr}`.slice(-3_000);
}
