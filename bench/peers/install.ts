import assert from 'node:assert/strict';
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execute } from '../../src/platform/system/execute.ts';

/** Kept between runs. It grows to about 2.5 GB. */
export const SCRATCH = process.env.HEELER_PEERS ?? join(tmpdir(), 'heeler-peers');

export async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  const { exit, stdout, stderr } = await execute(program, args, { cwd, env: process.env });
  assert.equal(exit, 0, stderr);
  return stdout.toString().trim();
}

export async function npmInstall(dir: string, spec: string): Promise<string> {
  mkdirSync(dir, { recursive: true });
  await run(dir, 'npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund', '--prefix', dir, spec);
  return join(dir, 'node_modules');
}

export function modulesOf(spec: string): string {
  return join(SCRATCH, spec, 'node_modules');
}

/** Installs a package in a folder of its own, unless an earlier run has. `finish` stands in for its install scripts. */
export async function installed(spec: string, finish?: (modules: string) => Promise<unknown>): Promise<string> {
  mkdirSync(SCRATCH, { recursive: true });
  assert.equal(statSync(SCRATCH).uid, process.getuid?.(), `${SCRATCH} is another user's; set HEELER_PEERS`);
  const done = join(SCRATCH, spec, 'installed');
  if (!existsSync(done)) {
    console.error(`installing ${spec} in ${SCRATCH}`);
    const modules = await npmInstall(join(SCRATCH, spec), spec);
    await finish?.(modules);
    writeFileSync(done, '');
  }
  return modulesOf(spec);
}
