import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { trySandbox } from '../../src/execution/sandbox/trial.ts';
import { findProgram } from '../../src/platform/system/programs.ts';
import { CLI, type World } from './world.ts';

/** Every run may write the temporary folder, so a world that stands for a real home directory lies elsewhere. */
export const OUTSIDE_TMP = '/var/tmp';

const AS_NOBODY = ['/usr/bin/setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
const PNPM = join(import.meta.dirname, '../../node_modules/pnpm/bin/pnpm.cjs');
const TOOLS = { go: findProgram('go', process.env), uv: findProgram('uv', process.env), pnpm: PNPM };

export const { tools: sandbox } = await trySandbox({});
export const hasPackageTools = [...Object.values(TOOLS), '/usr/bin/pytest'].every((path) => path && existsSync(path));

const canBeNobody = spawnSync(AS_NOBODY[0], [...AS_NOBODY.slice(1), process.execPath, CLI, '--version']).status === 0;

/** Whoever runs the tests and, if that is root, an ordinary user too. */
export const USERS = process.getuid?.() === 0 ? ['root', ...(canBeNobody ? ['nobody'] : [])] : ['an ordinary user'];

/** Gives the world, as it is now, to that user. */
export function handTo(w: World, user: string): void {
  if (user !== 'nobody') return;
  w.write({ '.gitconfig': '[safe]\ndirectory = *\n' }, w.env.HOME);
  execFileSync('chown', ['-hR', '65534:65534', w.root]);
  w.wrapper = AS_NOBODY;
}

export function installPackageTools(w: World): void {
  for (const [name, path] of Object.entries(TOOLS)) symlinkSync(path as string, join(w.root, 'bin', name));
  Object.assign(w.env, { GOPROXY: 'off', CGO_ENABLED: '0', UV_OFFLINE: '1', UV_PYTHON: '/usr/bin/python3' });
}

/** Makes the machine look like one on which that program does not work. */
export function breakProgram(w: World, name: 'bwrap' | 'perl'): void {
  w.write({ [name]: '#!/bin/sh\necho "not on this machine" >&2; exit 1' }, join(w.root, 'bin'));
}
