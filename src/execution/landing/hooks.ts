import { join, resolve } from 'node:path';
import type { Git } from '../../platform/git/git.ts';
import { findProgram } from '../../platform/system/programs.ts';

const HOOKS = ['pre-commit', 'commit-msg'] as const;

export type Hook = (typeof HOOKS)[number];

/** The hooks that a commit in the user's checkout would run. No task can change them. */
export async function commitHooks(repository: Git, checkout: string): Promise<{ dir: string; hooks: Hook[] }> {
  // The last value is the one with which heeler switches hooks off for its own commands.
  const configured = (await repository.lines(['config', '--type=path', '--get-all', 'core.hooksPath'])).at(-2);
  const dir = configured === undefined ? join(repository.cwd, 'hooks') : resolve(checkout, configured);
  return { dir, hooks: HOOKS.filter((hook) => findProgram(`./${hook}`, {}, [dir]) !== null) };
}
