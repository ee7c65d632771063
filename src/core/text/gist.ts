const MUST_SEE =
  /^(Kept at |Deleted from |Something looks like a secret|Doubt: |Not tried: |No check was run on this work:|Checks: .* is flaky)/;

/** The lines of a notice that its reader must see before acknowledging it: the first, what speaks against the work, and what was left out of the work. */
export function gistOf(notice: string): string[] {
  return notice.split('\n').filter((line, index) => index === 0 || MUST_SEE.test(line));
}

/** Whether the notice says that the work is still on its own branch. */
export function isOnBranch(notice: string): boolean {
  return /^Branch: /m.test(notice);
}
