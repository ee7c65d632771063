import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../system/files.ts';
import { type Home, PRIVATE_DIRECTORY } from '../system/home.ts';

/** What the hook writes into a checkout's `index.lock`, so that a lock which it leaves can be told from the user's. */
export const LOCK_TEXT = 'heeler';

/**
 * Updates a checkout while `git update-ref` moves its branch. Git runs it as "prepared" with the branch and HEAD locked,
 * and moves the branch only if it succeeds. The hook locks the index too, so no command of the user's can come between.
 * It needs no daemon to finish. The file HEELER_WRITING exists while the checkout may be half written.
 * The scripts in HEELER_OLD_FILES are those of `planReplacement`.
 */
const HOOK = `#!/bin/sh
ref=$HEELER_REF from=$HEELER_FROM to=$HEELER_TO index=$HEELER_INDEX old=$HEELER_OLD_FILES
refuse() { echo "$1" >&2; exit 1; }
is_on_branch() { [ "$(git symbolic-ref -q HEAD)" = "$ref" ]; }

if [ -z "$index" ]; then
  dir=$(git for-each-ref --format='%(worktreepath)' "$ref")
  [ -n "$dir" ] && [ -e "$dir/.git" ] || exit 0
  [ "$1" != prepared ] || refuse 'the branch has just been checked out'
  # "git switch" does not lock the branch, so it may have read the old tip. If it has read the new one, this does nothing.
  unset GIT_DIR GIT_WORK_TREE
  [ "$1" = committed ] && cd "$dir" && git read-tree -m -u "$from" "$to"
  exit 0
fi

export GIT_INDEX_FILE="$index.heeler"
case $1 in
prepared)
  (set -C; printf ${LOCK_TEXT} >"$index.lock") 2>/dev/null || refuse "$index.lock cannot be made. Is git running?"
  if is_on_branch && cp -p "$index" "$GIT_INDEX_FILE"; then
    git update-index -q --ignore-submodules --refresh
    git read-tree -n -m -u "$from" "$to" && echo "$from $to" >"$HEELER_WRITING" &&
      sh -e "$old/before" "$old" && git read-tree -m -u "$from" "$to" && sh -e "$old/after" "$old" && exit 0
  fi
  rm -f "$GIT_INDEX_FILE" "$index.lock"
  exit 1 ;;
committed)
  # "git switch -c" takes no index lock. It makes its branch, and then waits up to 100 ms for HEAD.
  if git for-each-ref --points-at="$from" --format='%(refname)' refs/heads/ | grep -qv ^refs/heads/heeler/; then
    sleep 0.15
    if ! is_on_branch && [ "$(git rev-parse HEAD)" = "$from" ]; then git read-tree -m -u "$to" "$from"; fi
  fi
  mv "$GIT_INDEX_FILE" "$index"
  rm -f "$HEELER_WRITING" "$index.lock" ;;
esac
`;

/** The folder to give git as `core.hooksPath`. */
export function mergeHooks(home: Home): string {
  const hook = join(home.bin, 'hooks/reference-transaction');
  if (readIfPresent(hook) !== HOOK) {
    mkdirSync(dirname(hook), PRIVATE_DIRECTORY);
    writeFileSync(hook, HOOK, { mode: 0o700 });
  }
  return dirname(hook);
}
