import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { branchOf } from '../../core/ids.ts';
import type { ResultOf } from '../../core/jobs.ts';
import { DONE } from '../../core/task/phase.ts';
import { gitDirOf } from '../../core/task/task.ts';
import { clip, oneLine } from '../../core/text/format.ts';
import { report } from '../../core/text/report.ts';
import { branchRef, Git, gitMarker } from '../../platform/git/git.ts';
import { targetTip } from '../../platform/git/target.ts';
import { RUN_MARKER } from '../../platform/system/environment.ts';
import { execute } from '../../platform/system/execute.ts';
import { PRIVATE_DIRECTORY, PRIVATE_FILE } from '../../platform/system/home.ts';
import { parseJson } from '../../platform/system/text.ts';
import { placeOf, removedUnder } from '../workspace/branch/take-in.ts';
import type { JobContext } from './context.ts';

/** GitHub refuses a longer body. */
const BODY_CHARACTERS = 65_000;

/** Pushes the checked commit and opens a pull request for it, unless one is open already. */
export async function publish(context: JobContext): Promise<ResultOf<'published' | 'outdated'>> {
  const { task, dir, callerEnv, mask, resources } = context;
  const { spec, gate, work } = task;
  const repository = Git.of(resources.home, gitDirOf(task), callerEnv);
  const removed = await removedUnder(repository, task, placeOf(task), await targetTip(repository, task));
  if (removed.length > 0) return { kind: 'outdated' };

  const branch = branchOf(task.id);
  // With the user's own hooks and settings: a pre-push hook is a guard, and Git LFS uploads through it.
  const run = async (program: string, args: string[]): Promise<string> => {
    // The next daemon waits for a marked `gh`, which may be about to open the request. A push is safe to repeat.
    const marker = program === 'gh' ? { [RUN_MARKER]: gitMarker(resources.home) } : {};
    const env = { ...callerEnv, ...marker, GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' };
    const { exit, stdout, stderr } = await execute(program, args, { cwd: spec.checkout, env });
    if (exit !== 0)
      throw new Error(`${program} ${args[0]}: ${oneLine(mask(`${stdout} ${stderr}`), 600) || `exit ${exit}`}`);
    return stdout.toString().trim();
  };
  await run('git', ['push', '--quiet', gate.remote, `${work?.commit}:${branchRef(branch)}`]);

  const between = ['--head', branch, '--base', `${spec.target}`];
  const [open] =
    parseJson<{ url: string }[]>(await run('gh', ['pr', 'list', ...between, '--state', 'open', '--json', 'url'])) ?? [];
  if (open) return { kind: 'published', url: open.url };
  // A file, because a pipe would be cut short if the daemon died, and `gh` would open the request with what it had.
  const body = join(dir, 'body.md');
  await mkdir(dir, PRIVATE_DIRECTORY);
  await writeFile(
    body,
    clip(mask(report({ ...task, phase: { kind: 'ended', ending: DONE, at: 0 } })), BODY_CHARACTERS),
    PRIVATE_FILE,
  );
  const created = await run('gh', ['pr', 'create', ...between, '--title', spec.title, '--body-file', body]);
  return { kind: 'published', url: created.split('\n').at(-1) ?? '' };
}
