import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { resultOf } from '../../core/gate/judge-check.ts';
import type { Run } from '../../core/gate/trial.ts';
import { attemptId, branchOf } from '../../core/ids.ts';
import type { ResultOf } from '../../core/jobs.ts';
import type { CheckResult } from '../../core/task/checks.ts';
import type { JobOf } from '../../core/task/phase.ts';
import { attemptNumber, commitOf, originOf } from '../../core/task/task.ts';
import { listed } from '../../core/text/format.ts';
import { branchRef } from '../../platform/git/git.ts';
import { commitTree } from '../../platform/git/history.ts';
import { commitHooks, type Hook } from '../landing/hooks.ts';
import { landingMessage } from '../landing/message.ts';
import { readBranches } from '../workspace/branch/branch.ts';
import type { Checker } from '../workspace/workspace.ts';
import { checkCommit } from '../workspace/worktree/check.ts';
import { withLeasedWorktree } from '../workspace/worktree/open.ts';
import { pooledBytes } from '../workspace/worktree/pool.ts';
import { runCheck } from './command.ts';
import type { JobContext } from './context.ts';
import { workspaceContextOf } from './workspace.ts';

const MESSAGE_FILE = '.git/COMMIT_EDITMSG';
const NOT_STARTED = /^(error|fatal): cannot (run|exec|spawn)/m;

type Judged = Omit<ResultOf<'hooked'>, 'kind' | 'pooledBytes'>;

/** Lets the repository's hooks judge the commit that a task is to land as, in a throw-away copy. */
export async function runHooks(
  context: JobContext,
  { lease, mayReformat }: JobOf<'hooks'>,
): Promise<ResultOf<'hooked'>> {
  const [workspace, commit] = [workspaceContextOf(context), commitOf(context.task)];
  const checker: Checker = async (dir, afterCheck) => {
    await context.once('judged', () => judge(context, dir, afterCheck, mayReformat));
    return [];
  };
  const { setupFailure } = await withLeasedWorktree(
    workspace,
    lease,
    async () => commit,
    (worktree) => checkCommit(workspace, worktree, commit, 'new', checker),
  );
  const refusal = setupFailure && { ...resultOf(setupFailure), status: 'cannot_run' as const };
  const judged = await context.once(
    'judged',
    async (): Promise<Judged> => ({ message: '', refusal, isReformatted: false }),
  );
  return { kind: 'hooked', ...judged, pooledBytes: pooledBytes(context.resources.home, lease) };
}

async function judge(
  context: JobContext,
  dir: string,
  afterCheck: Parameters<Checker>[1],
  mayReformat: boolean,
): Promise<Judged> {
  const { task, repository } = context;
  const [work, start] = [commitOf(task), `${originOf(task).tip}`];
  const { dir: hooksDir, hooks } = await commitHooks(repository, task.spec.checkout);
  const run = (step: string, hook: Hook, files: string): Promise<Run> => {
    const command = {
      name: hook,
      run: scriptOf(hooksDir, hook, branchOf(task.id), start, files),
      timeout: context.config.gate.check_timeout,
    };
    return runCheck(context, step, command, dir, undefined);
  };
  const message = await landingMessage(repository, task);
  const refused = (refusal: CheckResult): Judged => ({ message, refusal, isReformatted: false });

  if (hooks.includes('pre-commit')) {
    const onWork = await run('pre-commit', 'pre-commit', work);
    const { edits, edited } = await context.once('after-pre-commit', () => afterCheck(false));
    if (edited && mayReformat && (await takeOver(context, edited)))
      return { message, refusal: null, isReformatted: true };
    if (edits)
      return refused({
        ...refusalOf(onWork),
        status: 'failed',
        output: `It changes ${listed(Object.keys(edits), 30)}.\n${onWork.output}`,
      });
    if (onWork.status !== 'passed') {
      const isBroken = (await run('pre-commit-on-base', 'pre-commit', start)).status !== 'passed';
      return refused({ ...refusalOf(onWork), ...(isBroken && { status: 'fails_on_base' }) });
    }
  }
  if (!hooks.includes('commit-msg')) return { message, refusal: null, isReformatted: false };
  await context.once('message', async () => writeFileSync(join(dir, MESSAGE_FILE), `${message}\n`) ?? null);
  const onMessage = await run('commit-msg', 'commit-msg', work);
  if (onMessage.status !== 'passed') return refused(refusalOf(onMessage));
  // A hook may add to it, as Gerrit's does.
  return {
    message: context.mask(readFileSync(join(dir, MESSAGE_FILE), 'utf8').trim()),
    refusal: null,
    isReformatted: false,
  };
}

/** Stages the files of a commit on top of `start`, on the task's branch, and runs the hook as `git commit` would. */
function scriptOf(hooksDir: string, hook: Hook, branch: string, start: string, files: string): string {
  const git = (...args: string[]): string => quote(['git', ...args]);
  const unhooked = (...args: string[]): string => git('-c', 'core.hooksPath=/dev/null', ...args);
  return [
    `${unhooked('checkout', '--quiet', '--force', '-B', branch, files)} && ${unhooked('reset', '--soft', start)} || exit 126`,
    `GIT_EDITOR=: GIT_INDEX_FILE=.git/index ${git('-c', `core.hooksPath=${hooksDir}`, 'hook', 'run', hook, ...(hook === 'commit-msg' ? ['--', MESSAGE_FILE] : []))}`,
    'status=$?',
    unhooked('update-ref', '--no-deref', 'HEAD', files),
    'exit $status',
  ].join('\n');
}

function refusalOf(run: Run): CheckResult {
  return { ...resultOf(run), run: null, ...(NOT_STARTED.test(run.output) && { status: 'cannot_run' }) };
}

/** Commits a hook's changes on the task's branch, where the next save finds them. False if someone else is using that. */
async function takeOver({ repository, task }: JobContext, edited: string): Promise<boolean> {
  const { branch } = await readBranches(repository, task);
  if (branch.checkedOutIn !== null) return false;
  // A daemon that has crashed may have got this far.
  const [tree, onBranch] = await repository.resolve([`${edited}^{tree}`, `${branch.tip}^{tree}`]);
  if (tree === onBranch) return true;
  const message = `Apply the changes of the pre-commit hook\n\nHeeler-Attempt: ${attemptId(task.id, attemptNumber(task))}`;
  const commit = await commitTree(repository, `${tree}`, [commitOf(task)], message);
  return (
    (await repository.attempt(['update-ref', '-m', 'heeler', branchRef(branch.name), commit, commitOf(task)])).exit ===
    0
  );
}
