import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { subjectOf } from '../audit/trail.ts';
import { attemptId, branchOf } from '../core/ids.ts';
import type { ResultOf } from '../core/jobs.ts';
import { attemptNumber, lastWorker, type Origin, type Task } from '../core/task/task.ts';
import { clip } from '../core/text/format.ts';
import { bookkeepingTest } from '../files/layout.ts';
import { inspect } from '../gate/inspect.ts';
import { type Change, listChanges } from '../git/changes.ts';
import { commitWork, type Saved, snapshot, unstage } from '../git/commit.ts';
import { branchRef, type Git } from '../git/git.ts';
import { committedCopies } from '../git/leaks.ts';
import type { Worktree } from '../git/worktree.ts';
import type { Scope } from './scope.ts';
import { LISTED_FILES, sharedGit, surveyOutsideGit } from './shared.ts';

interface Survey {
  git: Git;
  commit: string | null;
  tree: string;
  changes: Change[];
  unsaved: string[];
}

/** Commits what the attempt left, and describes all that has changed since the task began. */
export async function save(scope: Scope, inspecting: boolean): Promise<ResultOf<'saved'>> {
  const { task } = scope;
  if (task.spec.gitDir === null) return surveyOutsideGit(scope, inspecting);
  const origin = task.origin as Origin;
  const { git, commit, tree, changes, unsaved } = await (task.spec.sharedDir === null
    ? saveWorktree(scope, origin)
    : surveyInPlace(scope, origin));
  const range = commit === null ? [origin.base, tree] : [`${origin.base}...${commit}`];
  const files = changes.slice(0, LISTED_FILES).map(({ path }) => path);
  scope.resources.audit.addChanges(subjectOf(task), changes);
  return {
    kind: 'saved',
    work: { commit, snapshot: tree, files, fileCount: changes.length, unsaved: unsaved.slice(0, LISTED_FILES) },
    inspection: inspecting ? await inspect(git, { range, tree, changes }, task.gate, origin.conflicts) : null,
  };
}

async function surveyInPlace(scope: Scope, { base }: Origin): Promise<Survey> {
  const git = sharedGit(scope);
  const tree = await snapshot(scope.resources.home, git);
  // What the audit puts down to other tasks alone is theirs.
  const theirs = await scope.resources.audit.editedOnlyByOthers(scope.task);
  const isBookkeeping = bookkeepingTest(scope.resources.home, scope.config);
  const changes = (await listChanges(git, [base, tree])).filter(
    ({ path }) => !theirs.has(path) && !isBookkeeping(join(git.cwd, path)),
  );
  return { git, commit: null, tree, changes, unsaved: [] };
}

export async function saveWorktree(scope: Scope, origin: Origin): Promise<Survey> {
  const { task } = scope;
  const { base } = origin;
  const worktree = scope.worktree();
  const git = worktree.repository;
  const { commit, unsaved } = await commitOrLastKnown(task, worktree);
  const changes = commit === base ? [] : await listChanges(git, [`${base}...${commit}`]);

  const leaked = await committedCopies(worktree, base, commit);
  if (leaked.length > 0 && worktree.exists()) {
    await takeOutOfHistory(worktree, base, leaked);
    return saveWorktree(scope, origin);
  }
  return {
    git,
    commit,
    tree: commit,
    changes,
    unsaved: [...new Set([...unsaved, ...(await unpublishedSubmodules(worktree, changes))])],
  };
}

async function commitOrLastKnown(task: Task, worktree: Worktree): Promise<Saved> {
  const branch = branchOf(task.id);
  if (worktree.exists()) return commitWork(worktree, branch, commitMessage(task));
  // Someone has removed the worktree. What was committed in it is still on the branch.
  return { commit: await worktree.repository.run(['rev-parse', '--verify', branchRef(branch)]), unsaved: [] };
}

/** The agent itself committed a copied file, which may be a secret. Its commits are undone, and their work kept. */
async function takeOutOfHistory(worktree: Worktree, base: string, leaked: string[]): Promise<void> {
  await worktree.git.run(['reset', '--quiet', '--soft', await worktree.git.run(['merge-base', base, 'HEAD'])]);
  await unstage(worktree.git, leaked);
}

/** A submodule's commit that no remote has would vanish with the worktree. */
async function unpublishedSubmodules(worktree: Worktree, changes: Change[]): Promise<string[]> {
  const unpublished: string[] = [];
  for (const { path, after, isSubmodule } of changes) {
    if (!isSubmodule || after === null || !existsSync(join(worktree.dir, path, '.git'))) continue;
    const submodule = worktree.repository.in(join(worktree.dir, path));
    const { stdout } = await submodule.attempt(['for-each-ref', '--count=1', `--contains=${after}`, 'refs/remotes']);
    if (stdout.length === 0) unpublished.push(path);
  }
  return unpublished;
}

function commitMessage(task: Task): string {
  const attempt = lastWorker(task);
  const body = attempt?.death
    ? `Saved after the attempt died of ${attempt.death.cause}.`
    : clip(task.summary.trim(), 2_000);
  const trailer = `Heeler-Attempt: ${attemptId(task.id, attemptNumber(task))}`;
  return [task.spec.title, body.replaceAll('\0', ''), trailer].filter(Boolean).join('\n\n');
}
