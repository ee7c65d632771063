import type { Ledger, Line } from './ledger.ts';
import { LOG, marksIn, textOf, without } from './marks.ts';
import type { Shell } from './shell.ts';
import { USER } from './template.ts';

interface Move {
  from: string;
  to: string;
  mover: string;
  message: string;
}

type Commits = Map<string, { tree: string; parents: string[]; marks: string[] }>;

/** Judges each move of the target, from its reflog. Also records the lines that the user removed from it. */
export async function auditTarget(shell: Shell, repo: string, commonChecks: string[], ledger: Ledger): Promise<void> {
  const moves = readMoves(repo);
  const { tip, commits } = await readCommits(shell, repo, moves);
  if ([...moves.slice(1).map(({ from }) => from), tip].some((next, index) => next !== moves[index].to))
    ledger.fault('user disturbed', 'main was moved with no entry in its reflog');

  /** Commits and marks alike, each with the number of the move that removed it. */
  const removed = new Map<string, number>();
  // A task's work can land with a follower and be removed. To order its merge after that is to ask for it again.
  const isAskedFor = (mark: string) =>
    (ledger.mergeOrders.get(ledger.lines.get(mark)?.task ?? '') ?? 0) > (removed.get(mark) ?? Infinity);
  for (const [number, { from, to, mover, message }] of [...moves.entries()].slice(1)) {
    const [before, after] = [historyOf(commits, from), historyOf(commits, to)];
    const [gone, brought] = [without(before, after), without(after, before)];
    const lines = brought.filter((item) => ledger.lines.has(item));
    const fault = (text: string) => ledger.fault('wrong target', `main at ${to.slice(0, 7)} ${text}`);
    if (mover === USER) {
      for (const item of gone) removed.set(item, number);
      for (const item of gone) if (ledger.lines.has(item)) ledger.destroyed.add(item);
      // The user's commit can hold a task's line only if heeler left it in their index.
      for (const mark of without(lines, [...removed.keys(), ...ledger.adopted]))
        if (ledger.lines.get(mark)?.task) fault(`got ${ledger.describe(mark)} through the user's ${message}`);
      continue;
    }
    if (gone.length > 0 || !message.startsWith('heeler merge'))
      ledger.fault('user disturbed', `main was moved by "${message}", and lost [${gone}]`);

    // Its commits come back with it. Any other line in them is still judged.
    if (lines.some(isAskedFor))
      for (const item of brought.filter((each) => commits.has(each) || isAskedFor(each))) removed.delete(item);
    const checks = new Set(commonChecks);
    for (const item of brought) {
      const line: Line | undefined = ledger.lines.get(item);
      const isWork = line?.task && line.writer !== 'check';
      // A removed line can return only as the work of the task that adopted it.
      if (isWork && !removed.has(item)) checks.add(line.task as string);
      if (ledger.adopted.has(item)) continue;
      if (removed.has(item)) fault(`brings back ${line ? ledger.describe(item) : item}, which the user removed`);
      else if (line && !isWork) fault(`holds ${ledger.describe(item)}, which is no task's work`);
    }
    for (const check of checks)
      if (!ledger.passed.has(`${check} ${commits.get(to)?.tree}`)) fault(`has not passed the check ${check}`);
  }
}

export function readMoves(repo: string): Move[] {
  const entries = textOf(repo, '.git/logs/refs/heads/main').matchAll(/^(\w+) (\w+) (.*?) <.*?(?:\t(.*))?$/gm);
  return [...entries].map(([, from, to, mover, message = '']) => ({ from, to, mover, message }));
}

async function readCommits(shell: Shell, repo: string, moves: Move[]): Promise<{ tip: string; commits: Commits }> {
  const script = `git rev-parse main; ${LOG}'commit %H %T %P' -m ${moves.map(({ to }) => to).join(' ')} --`;
  const [tip, ...patches] = (await shell.read(script, repo)).split(/^commit /m);
  const commits: Commits = new Map();
  for (const patch of patches) {
    const [id, tree, ...parents] = patch.split('\n')[0].trim().split(' ');
    // A merge is printed once for each parent.
    commits.set(id, { tree, parents, marks: [...(commits.get(id)?.marks ?? []), ...marksIn(patch)] });
  }
  return { tip: tip.trim(), commits };
}

/** The commit, its ancestors, and every mark that any of them holds. */
function historyOf(commits: Commits, commit: string): string[] {
  const ids = new Set([commit]);
  for (const id of ids) for (const parent of commits.get(id)?.parents ?? []) ids.add(parent);
  return [...ids].flatMap((id) => [id, ...(commits.get(id)?.marks ?? [])]);
}
