import { rmSync } from 'node:fs';
import type { Run, TrialResult } from '../../../core/gate/trial.ts';
import { originOf } from '../../../core/task/task.ts';
import { listed } from '../../../core/text/format.ts';
import { changesBetween, PLAIN_DIFF } from '../../../platform/git/changes.ts';
import { asRecords, onDisk, readable } from '../../../platform/git/paths.ts';
import { allToTheEnd } from '../../../platform/system/promises.ts';
import type { Checker, Effects, WorkspaceContext } from '../workspace.ts';
import { withoutArtifacts } from './artifacts.ts';
import { withCapture } from './capture.ts';
import { bringBack, setAsidePaths } from './set-aside.ts';
import { cleanUp, clear, setUp, type WorktreeState } from './set-up.ts';
import { keepAllFound, switchTo } from './switch.ts';
import type { Worktree } from './worktree.ts';

/** No later check needs these. */
const RUNNERS_CACHE = /(^|\/)(__pycache__|\.\w+_cache)\/$/;
const MOST_EDITS = 500;

/** Runs checks on a commit as a fresh clone would have it, and leaves the worktree as it was. */
export async function checkCommit(
  context: WorkspaceContext,
  worktree: Worktree,
  commit: string,
  state: WorktreeState,
  checker: Checker,
): Promise<TrialResult> {
  const check = async (): Promise<TrialResult> => {
    const setupFailure = await setUp(context, 'verify', worktree, commit, state);
    if (setupFailure) return { setupFailure, runs: [] };
    const runs = await runChecks(worktree, commit, checker);
    const hidden = setAsidePaths(worktree).map(readable);
    const hint = `\n[Checks see only the commit and what setup and copy provide. They did not see: ${listed(hidden, 10)}]`;
    const withHint = runs.map((run) => (run.output && hidden.length > 0 ? { ...run, output: run.output + hint } : run));
    return { setupFailure: null, runs: withHint };
  };
  // The clean-up below would delete the agent's ignored files if they had not been set aside.
  if (state === 'used')
    await context.once('clear', () => clearAndRewrite(worktree, originOf(context.task).base, commit));
  try {
    return await context.once('trial', check);
  } finally {
    if (state === 'used') {
      await context.once('clean', () => cleanUp(worktree, commit, 'after the checks'));
      await bringBack(worktree);
    }
  }
}

/** In a worktree that is at that commit, and set up. */
export function runChecks(worktree: Worktree, commit: string, checker: Checker): Promise<Run[]> {
  const known = new Set(worktree.record.artifacts?.provided);
  return checker(worktree.dir, (isLast) => effectsOfCheck(worktree, commit, known, isLast));
}

/** The changed files are written again. As the agent left them, they may have other line ends or rights than git gives them. */
async function clearAndRewrite(worktree: Worktree, base: string, commit: string): Promise<void> {
  const [changes] = await allToTheEnd([changesBetween(worktree.repository, base, commit), clear(worktree, commit)]);
  const paths = changes.filter(({ isDeleted, isSubmodule }) => !isDeleted && !isSubmodule).map(({ path }) => path);
  if (paths.length === 0) return;
  worktree.update({ isSwitching: true });
  for (const path of paths) rmSync(onDisk(worktree.dir, path), { force: true });
  await worktree.git.run(['checkout-index', '--force', '--index', '-z', '--stdin'], asRecords(paths));
  worktree.gitDir.reset(commit, worktree.index);
  worktree.update({ isSwitching: false });
}

/** `known` holds the untracked paths that were there before the check, and gains those that it has left. */
function effectsOfCheck(worktree: Worktree, commit: string, known: Set<string>, isLast: boolean): Promise<Effects> {
  const before = worktree.record.artifacts?.withEdits ?? commit;
  return withCapture(
    worktree,
    { message: 'What was found after a check', extent: 'tracked files' },
    async (capture) => {
      const edits = capture.commit === before ? {} : await linesChanged(worktree, before, capture.commit);
      const hasEdits = Object.keys(edits).length > 0;
      if (!isLast && (hasEdits || before === commit)) {
        await keepAllFound(worktree, capture, before, 'after a check');
        await switchTo(worktree, capture, before);
      }
      const left = capture.snapshot.untracked.filter((path) => !known.has(path) && !RUNNERS_CACHE.test(path));
      for (const path of left) known.add(path);
      const outputs = withoutArtifacts(worktree, capture.snapshot.untracked).slice(0, MOST_EDITS).map(readable);
      return {
        outputs,
        ...(hasEdits && { edits }),
        ...(hasEdits && before === commit && { edited: capture.commit }),
        ...(left.length > 0 && { leavesFiles: true }),
      };
    },
  );
}

/** Of the files that both commits have, or that the second lacks. A binary file counts as one line. */
async function linesChanged({ repository }: Worktree, from: string, to: string): Promise<Record<string, number>> {
  const records = await repository.records([
    ...PLAIN_DIFF,
    '--no-renames',
    '--diff-filter=a',
    '--numstat',
    '-z',
    from,
    to,
    '--',
  ]);
  const entries = records.slice(0, MOST_EDITS).map((record) => {
    const [added, deleted, ...path] = record.split('\t');
    return [readable(path.join('\t')), Number(added) + Number(deleted) || 1];
  });
  return Object.fromEntries(entries);
}
