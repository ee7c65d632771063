import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResultOf } from '../../core/jobs.ts';
import { oneLine } from '../../core/text/format.ts';
import { digest, readIfPresent, sizeOf } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { changesBetween } from './changes.ts';
import { branchRef, type Git } from './git.ts';
import { undoPartialCheckout, whatIsInTheWay } from './in-the-way.ts';
import { LOCK_TEXT, mergeHooks } from './merge-hook.ts';
import { finishReplacement, planReplacement } from './replace.ts';
import { adminDirOf, whereCheckedOut } from './repository.ts';

type Outcome = ResultOf<'advanced' | 'moved' | 'blocked'>;

/** The user's own git commands hold their locks for a moment. */
const RETRY_MS = [30, 200];

/** Where a target is, with the checkout that its task was added in. */
export interface Place {
  home: Home;
  repository: Git;
  checkout: string;
}

/** A checkout of the target. */
interface Checkout {
  git: Git;
  index: string;
  /** The file by which the hook says that it is writing. */
  marker: string;
  /** The folder to which the files that are replaced are moved. */
  oldFiles: string;
}

interface Move {
  ref: string;
  from: string;
  to: string;
}

/** Why the branch has not moved. */
interface Hindrance {
  why: string;
  mayPassAtOnce: boolean;
}

/** The only way in which a target moves: from a known commit to a later one, and never over a person's edits. */
export async function advance(place: Place, branch: string, from: string, to: string): Promise<Outcome> {
  const { home, repository } = place;
  const move = { ref: branchRef(branch), from, to };
  for (let tries = 0; ; tries++) {
    const [outcome, checkout] = await Promise.all([outcomeSoFar(repository, move), checkoutOf(place, move.ref)]);
    if (outcome && checkout) await finishReplacement(checkout.git, checkout.oldFiles);
    if (outcome) return outcome;

    const hindrance = await (checkout ? moveWithFiles(home, checkout, move) : moveBranch(home, repository, move));
    if (!hindrance) return { kind: 'advanced' };
    const wait = hindrance.mayPassAtOnce ? RETRY_MS[tries] : undefined;
    if (wait === undefined) return { kind: 'blocked', why: hindrance.why };
    await sleep(wait);
  }
}

async function moveBranch(home: Home, git: Git, { ref, from, to }: Move): Promise<Hindrance | null> {
  const { exit, stderr } = await git
    .with({ HEELER_REF: ref, HEELER_FROM: from, HEELER_TO: to }, { 'core.hooksPath': mergeHooks(home) })
    .attempt(['update-ref', '--create-reflog', '-m', 'heeler merge', ref, to, from]);
  if (exit === 0) return null;
  const said = stderr.replace(/^fatal: .* aborted by.* hook$/m, '').trim();
  const why = `git refuses: ${oneLine(said || 'the checkout has just switched its branch', 400)}`;
  return { why, mayPassAtOnce: true };
}

async function moveWithFiles(home: Home, checkout: Checkout, move: Move): Promise<Hindrance | null> {
  const { git, index, marker, oldFiles } = checkout;
  const { from, to } = move;
  await undoHalfWritten(checkout, from);
  const changes = await changesBetween(git, from, to);
  const why = await whatIsInTheWay(home, git, to, changes);
  if (why) return { why, mayPassAtOnce: false };

  await planReplacement(git, oldFiles, changes);
  const files = { HEELER_INDEX: index, HEELER_WRITING: marker, HEELER_OLD_FILES: oldFiles };
  const hindrance = await moveBranch(home, git.with(files), move);
  if (!hindrance) await finishReplacement(git, oldFiles);
  // Unless a person has just saved a file, to try again every second would rewrite their files as often.
  else if ((await undoHalfWritten(checkout, from)) && !(await whatIsInTheWay(home, git, to, changes)))
    throw new Error(hindrance.why);
  return hindrance;
}

/** Null while the branch is still at `from`. A crash may have come after the branch was advanced. */
async function outcomeSoFar(repository: Git, { ref, from, to }: Move): Promise<Outcome | null> {
  const [tip] = await repository.resolve([ref]);
  if (tip === from && from !== to) return null;
  return { kind: tip && (await repository.isAncestor(to, tip)) ? 'advanced' : 'moved' };
}

async function checkoutOf({ home, repository, checkout }: Place, ref: string): Promise<Checkout | null> {
  const dir = await whereCheckedOut(repository, ref, checkout);
  if (dir === null) return null;
  const marker = join(home.cache, `writing-${digest(dir).slice(0, 16)}`);
  const admin = adminDirOf(dir);
  return { git: repository.in(dir), index: join(admin, 'index'), marker, oldFiles: join(admin, 'heeler-old-files') };
}

/** Clears what a hook that could not finish has left. Returns whether it had begun to write. */
async function undoHalfWritten({ git, index, marker, oldFiles }: Checkout, tip: string): Promise<boolean> {
  const lock = `${index}.lock`;
  if (sizeOf(lock) === LOCK_TEXT.length && readIfPresent(lock) === LOCK_TEXT) rmSync(lock);
  const [from, to] = readIfPresent(marker)?.trim().split(' ') ?? [];
  if (from === tip && to) await undoPartialCheckout(git, from, to);
  await finishReplacement(git, oldFiles);
  rmSync(marker, { force: true });
  return from === tip;
}
