const LEFTOVER = /^(Kept at |Deleted from |Something looks like a secret)/;

/** The lines of a notice that its reader must see before acknowledging it: the first, and what was left out of the work. */
export function gistOf(notice: string): string[] {
  return notice.split('\n').filter((line, index) => index === 0 || LEFTOVER.test(line));
}
