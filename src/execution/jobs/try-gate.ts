import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Trial, TrialResult } from '../../core/gate/trial.ts';
import { commitTree } from '../../platform/git/history.ts';
import { editTree, setIndexEntries } from '../../platform/git/index-file.ts';
import { readable } from '../../platform/git/paths.ts';
import type { Home } from '../../platform/system/home.ts';
import { discard } from '../../platform/system/trash.ts';
import { reachOf, readRecipes } from '../gate/reach.ts';
import { runChecks } from '../workspace/worktree/check.ts';
import { withLeasedWorktree } from '../workspace/worktree/open.ts';
import { setUp } from '../workspace/worktree/set-up.ts';
import { restore } from '../workspace/worktree/switch.ts';
import { checkerOf } from './checker.ts';
import { JobContext } from './context.ts';
import { tryOnLease } from './verify.ts';
import { workspaceContextOf } from './workspace.ts';

/** No task's id holds a "+". */
export const GATE_TRIAL = 'doctor+';

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|ex|erl|hs|lua|pl|sh|zig|dart)$/;
/** To break these would show only that a check cannot start. */
const NO_SOURCE =
  /(^|\/)(\.[^/]+|(__)?(tests?|specs?)(__)?|scripts?|node_modules|vendor)(\/|$)|[._-](test|spec|config)\.\w+$|(^|\/)(test[^/]*|conftest\.py|setup\.py|build\.rs)$/;
const NO_PROGRAM = ')] heeler doctor has broken this file on purpose [(\n';

export interface GateTrials {
  whole: TrialResult;
  /** Null if no source file was found. */
  broken: TrialResult | null;
  /** The set-up fails on broken sources, so it was run before they were broken. */
  isBrokenAfterSetUp?: boolean;
  /** How long it took to get a fresh workspace ready. */
  setupMs: number;
}

/** Runs the gate of a task that is never added: on a commit, and on a copy of it in which every source file is broken. */
export async function tryGate(context: JobContext, commit: string): Promise<GateTrials> {
  const { clock } = context.resources;
  const startedAt = clock.now();
  const whole = await inOwnJob(context, 'whole', (job) => tryOn(job, commit));
  const setupMs = (whole.runs[0]?.at ?? clock.now()) - startedAt;
  const brokenCommit = whole.setupFailure || context.abort.aborted ? null : await withBrokenSources(context, commit);
  if (brokenCommit === null) return { whole, setupMs, broken: null };
  const broken = await inOwnJob(context, 'broken', (job) => tryOn(job, brokenCommit));
  if (!broken.setupFailure) return { whole, setupMs, broken };
  const late = await inOwnJob(context, 'late', (job) => breakAfterSetUp(job, commit, brokenCommit));
  return { whole, setupMs, broken: late, isBrokenAfterSetUp: true };
}

async function inOwnJob(
  { resources, id, task, abort, callerEnv }: JobContext,
  step: string,
  work: (context: JobContext) => Promise<TrialResult>,
): Promise<TrialResult> {
  const context = new JobContext(resources, `${id}+${step}`, task, abort, callerEnv);
  try {
    return await work(context);
  } finally {
    for (const dir of [context.dir, join(resources.home.pool, context.id)]) discard(resources.home, dir);
    await resources.logs.remove([task.id]);
  }
}

function trialOf({ task }: JobContext, commit: string): Trial {
  return { side: 'work', commit, checks: task.gate.checks };
}

function tryOn(context: JobContext, commit: string): Promise<TrialResult> {
  return tryOnLease(context, trialOf(context, commit), { name: context.id });
}

/** A set-up that builds the project stops at broken sources, and so says nothing about the checks. */
function breakAfterSetUp(context: JobContext, commit: string, broken: string): Promise<TrialResult> {
  const workspace = workspaceContextOf(context);
  const checker = checkerOf(context, trialOf(context, broken));
  return withLeasedWorktree(
    workspace,
    { name: context.id },
    async () => commit,
    async (worktree) => {
      const setupFailure = await setUp(workspace, 'verify', worktree, commit, 'new');
      if (setupFailure) return { setupFailure, runs: [] };
      await restore(worktree, broken, 'after the set-up', 'tracked files');
      // Their record describes the other commit.
      worktree.update({ artifacts: null });
      return { setupFailure, runs: await runChecks(worktree, broken, checker) };
    },
  );
}

async function withBrokenSources({ resources, task, repository }: JobContext, commit: string): Promise<string | null> {
  const commands = [{ run: task.gate.setup ?? '' }, ...task.gate.checks];
  const recipes = await readRecipes(repository, commit, commands);
  const scripts = new Set(commands.flatMap((command) => [...reachOf(command, recipes).files]));
  const isSource = (path: string): boolean => SOURCE.test(path) && !NO_SOURCE.test(path) && !scripts.has(path);
  const blob = await repository.run(['hash-object', '-w', '--stdin'], NO_PROGRAM);
  const entries = (await repository.records(['ls-tree', '-r', '-z', commit])).flatMap((record) => {
    const [, mode, path = ''] = /^(100\d+) \S+ \S+\t(.*)$/s.exec(record) ?? [];
    return isSource(readable(path)) ? `${mode} ${blob}\t${path}` : [];
  });
  if (entries.length === 0) return null;
  const tree = await editTree(resources.home, repository, commit, (index) => setIndexEntries(index, entries));
  return commitTree(repository, tree, [commit], 'Break the sources');
}

/** No daemon takes up a trial that another left. */
export function removeGateTrials(home: Home): void {
  for (const name of readdirSync(home.worktrees).filter((each) => each.includes(GATE_TRIAL)))
    discard(home, join(home.worktrees, name));
}
