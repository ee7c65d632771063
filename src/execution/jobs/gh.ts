import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { branchOf } from '../../core/ids.ts';
import type { ResultOf } from '../../core/jobs.ts';
import { DONE } from '../../core/task/phase.ts';
import { clip, oneLine } from '../../core/text/format.ts';
import { report } from '../../core/text/report.ts';
import { addressOf } from '../../platform/git/address.ts';
import { gitMarker } from '../../platform/git/git.ts';
import { RUN_MARKER } from '../../platform/system/environment.ts';
import { execute } from '../../platform/system/execute.ts';
import { type Environment, PRIVATE_DIRECTORY, PRIVATE_FILE } from '../../platform/system/home.ts';
import { parseJson } from '../../platform/system/text.ts';
import type { JobContext } from './context.ts';

/** GitHub refuses a longer body. */
const BODY_CHARACTERS = 65_000;

interface Listed {
  url: string;
  isCrossRepository?: boolean;
  headRepositoryOwner?: { login: string } | null;
}

/** With the user's own hooks and settings: a pre-push hook is a guard, and Git LFS uploads through it. */
export async function runInCheckout(
  { task, callerEnv, mask }: JobContext,
  program: string,
  args: string[],
  variables?: Environment,
): Promise<string> {
  const env = { ...callerEnv, ...variables, GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' };
  const { exit, stdout, stderr } = await execute(program, args, { cwd: task.spec.checkout, env });
  if (exit !== 0)
    throw new Error(`${program} ${args[0]}: ${oneLine(mask(`${stdout} ${stderr}`), 600) || `exit ${exit}`}`);
  return stdout.toString().trim();
}

/** Opens the pull request where no `[forge]` is set. */
export async function proposeWithGh(context: JobContext): Promise<ResultOf<'published'>> {
  const { task, dir, mask, resources } = context;
  const { spec, gate } = task;
  // The next daemon waits for a marked `gh`, which may be about to open the request.
  const gh = (...args: string[]): Promise<string> =>
    runInCheckout(context, 'gh', ['pr', ...args], { [RUN_MARKER]: gitMarker(resources.home) });
  const git = context.repository.in(spec.checkout);
  const [head, base] = [await addressOf(git, gate.remote), await addressOf(git, gate.upstream ?? gate.remote)];
  // A name with no dot stands for a server only in the user's SSH settings.
  const where = base?.host ? ['--repo', base.host.includes('.') ? `${base.host}/${base.repo}` : base.repo] : [];
  const fork = head?.host && head.repo !== base?.repo ? head.repo.split('/')[0] : undefined;
  const between = (from: string): string[] => ['--head', from, '--base', `${spec.target}`];
  const branch = branchOf(task.id);

  // It lists every fork's branch of that name.
  const fields = ['--json', 'url,isCrossRepository,headRepositoryOwner', '--limit', '100'];
  const listed = parseJson<Listed[]>(await gh('list', ...between(branch), '--state', 'open', ...fields, ...where));
  const open = listed?.find(({ isCrossRepository, headRepositoryOwner }) =>
    fork ? headRepositoryOwner?.login.toLowerCase() === fork.toLowerCase() : !isCrossRepository,
  );
  if (open) return { kind: 'published', url: open.url };

  // A file, because a pipe would be cut short if the daemon died, and `gh` would open the request with what it had.
  const body = join(dir, 'body.md');
  const text = report({ ...task, phase: { kind: 'ended', ending: DONE, at: 0 } });
  await mkdir(dir, PRIVATE_DIRECTORY);
  await writeFile(body, clip(mask(text), BODY_CHARACTERS), PRIVATE_FILE);
  const from = fork ? `${fork}:${branch}` : branch;
  const created = await gh('create', ...between(from), '--title', spec.title, '--body-file', body, ...where);
  return { kind: 'published', url: created.split('\n').at(-1) ?? '' };
}
