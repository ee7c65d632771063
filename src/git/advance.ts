import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResultOf } from '../core/jobs.ts';
import { oneLine } from '../core/text/format.ts';
import { readIfPresent } from '../system/files.ts';
import { type Home, PRIVATE_DIRECTORY } from '../system/home.ts';
import { branchRef, type Git } from './git.ts';
import { undoPartialCheckout, whatIsInTheWay } from './in-the-way.ts';
import { whereCheckedOut } from './repository.ts';

type Outcome = ResultOf<'advanced' | 'moved' | 'blocked'>;

const NOT_UPDATED = 'the files were not updated';

/**
 * Git runs this hook while it holds the locks of the branch and of the checkout's HEAD, and moves the branch only if
 * the hook succeeds. So the user can neither commit nor switch between the update of the files and that of the branch.
 */
const UPDATE_FILES = `#!/bin/sh
[ "$1" = prepared ] || exit 0
if [ -z "$HEELER_CHECKOUT" ]; then
  dir=$(git for-each-ref --format='%(worktreepath)' "$HEELER_REF")
  [ -n "$dir" ] && [ -e "$dir/.git" ] || exit 0
elif [ "$(git symbolic-ref -q HEAD)" = "$HEELER_REF" ]; then
  git update-index -q --ignore-submodules --refresh
  git read-tree -m -u "$HEELER_FROM" "$HEELER_TO" && exit 0
  echo "${NOT_UPDATED}" >&2
  exit 1
fi
echo "a checkout has just switched its branch" >&2
exit 1
`;

/** Git says these when it meets the user at work, and has then written nothing. */
const MET_THE_USER = /\.lock|cannot lock|just switched|would be overwritten|not uptodate|would lose untracked/;
const RETRY_MS = [30, 200];

/** The only way in which a target moves: from a known commit to a later one, and never over a person's edits. */
export async function advance(home: Home, repository: Git, branch: string, from: string, to: string): Promise<Outcome> {
  const ref = branchRef(branch);
  for (let tries = 0; ; tries++) {
    const [outcome, dir] = await Promise.all([
      outcomeSoFar(repository, ref, from, to),
      whereCheckedOut(repository, ref),
    ]);
    if (outcome) return outcome;
    const checkout = dir === null ? null : repository.in(dir);
    const why = checkout && (await whatIsInTheWay(home, checkout, from, to));
    if (why) return { kind: 'blocked', why };

    const variables = { HEELER_CHECKOUT: dir ?? '', HEELER_REF: ref, HEELER_FROM: from, HEELER_TO: to };
    const { exit, stderr } = await (checkout ?? repository)
      .with(variables, { 'core.hooksPath': hooksOf(home) })
      .attempt(['update-ref', '--create-reflog', '-m', 'heeler merge', ref, to, from]);
    if (exit === 0) return { kind: 'advanced' };
    const hasMetUser = MET_THE_USER.test(stderr);
    if (checkout && !hasMetUser && stderr.includes(NOT_UPDATED)) await undoPartialCheckout(checkout, from, to);
    const wait = hasMetUser ? RETRY_MS[tries] : undefined;
    if (wait === undefined) return { kind: 'blocked', why: `git refuses: ${oneLine(stderr, 400)}` };
    await sleep(wait);
  }
}

/** Null while the branch is still at `from`. A crash may have come after the branch was advanced. */
async function outcomeSoFar(repository: Git, ref: string, from: string, to: string): Promise<Outcome | null> {
  const [tip] = await repository.resolve([ref]);
  if (tip === from && from !== to) return null;
  return { kind: tip && (await repository.isAncestor(to, tip)) ? 'advanced' : 'moved' };
}

function hooksOf(home: Home): string {
  const hook = join(home.bin, 'hooks/reference-transaction');
  if (readIfPresent(hook) !== UPDATE_FILES) {
    mkdirSync(dirname(hook), PRIVATE_DIRECTORY);
    writeFileSync(hook, UPDATE_FILES, { mode: 0o700 });
  }
  return dirname(hook);
}
