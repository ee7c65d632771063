import { BadInput } from '../../core/errors.ts';
import { attemptId, branchOf, splitId } from '../../core/ids.ts';
import { stateOf } from '../../core/task/phase.ts';
import { attemptNumber, type Task } from '../../core/task/task.ts';
import { listed } from '../../core/text/format.ts';
import type { Draft } from './draft.ts';
import type { Entry } from './entries.ts';

function complaint({ entry }: Draft, text: string): BadInput {
  return new BadInput(entry.label ? `${entry.label}: ${text}` : text);
}

/** Leaves out the drafts that repeat a known task, and refuses those that contradict one. */
export function withoutRepeats(drafts: Draft[], known: Task[]): Draft[] {
  const existing = new Map(known.map((task) => [task.id.toLowerCase(), task]));
  const seen = new Set<string>();
  return drafts.filter((draft) => {
    const { id, spec } = draft.task;
    if (seen.has(id.toLowerCase())) throw complaint(draft, `the id ${id} is used twice`);
    seen.add(id.toLowerCase());
    const twin = existing.get(id.toLowerCase());
    if (!twin) return true;
    // An item of a plan stays the same item when its details change.
    if (draft.entry.derivedId) return false;
    if (twin.id !== id)
      throw complaint(draft, `the id ${id} differs only in letter case from the task ${twin.id}; choose another`);
    if (twin.spec.checkout !== spec.checkout)
      throw complaint(draft, `the task ${id} exists already, in ${twin.spec.checkout}; choose another id`);
    const advice = `choose another id, or ask for more with \`heeler retry ${id} --note TEXT\``;
    if (twin.spec.promptHash !== spec.promptHash)
      throw complaint(draft, `the task ${id} exists already, with another prompt; ${advice}`);
    // That asks for new work, which a silent success would lose.
    if (spec.firstAttempt > attemptNumber(twin)) {
      const attempt = attemptId(id, spec.firstAttempt);
      throw complaint(
        draft,
        `the task ${id} exists already, and \`add\` cannot start its attempt ${attempt}; ${advice}`,
      );
    }
    return false;
  });
}

export function checkParents(drafts: Draft[], known: Task[]): void {
  const tasks = new Map([...known, ...drafts.map((draft) => draft.task)].map((task) => [task.id, task]));
  for (const draft of drafts) {
    for (const id of draft.task.after) {
      const parent = tasks.get(id);
      if (!parent)
        throw complaint(draft, `it is to come after ${JSON.stringify(id.slice(0, 100))}, and there is no such task`);
      if ('phase' in parent && stateOf(parent) === 'cancelled')
        throw complaint(draft, `it is to come after ${id}, which was cancelled`);
    }
  }
  refuseCycles(drafts);
}

/** Takes away the tasks that can start until none is left. Any that stay are in a cycle, or behind one. */
function refuseCycles(drafts: Draft[]): void {
  const nodes = new Map(
    drafts.map((draft) => [draft.task.id, { draft, parents: new Set<string>(), followers: [] as string[] }]),
  );
  for (const [id, node] of nodes) {
    for (const parent of node.draft.task.after.filter((name) => nodes.has(name))) {
      node.parents.add(parent);
      nodes.get(parent)?.followers.push(id);
    }
  }
  const free = [...nodes].filter(([, node]) => node.parents.size === 0).map(([id]) => id);
  for (const id of free) {
    for (const follower of nodes.get(id)?.followers ?? []) {
      const { parents } = nodes.get(follower) ?? {};
      if (parents?.delete(id) && parents.size === 0) free.push(follower);
    }
    nodes.delete(id);
  }

  const path = new Set<string>();
  let [id] = nodes.keys();
  for (; id !== undefined && !path.has(id); [id] = nodes.get(id)?.parents ?? []) path.add(id);
  const node = id === undefined ? undefined : nodes.get(id);
  if (!node) return;
  const cycle = [...path].slice([...path].indexOf(node.draft.task.id));
  throw complaint(node.draft, `"after" makes a cycle: ${listed([...cycle, node.draft.task.id], 12, ' after ')}`);
}

/** The branches whose existence `checkBranches` will want to know. */
export function branchesAtStake(entries: Entry[]): string[] {
  const names = entries.flatMap(({ derivedId, id = derivedId, target }) => [target, id && branchOf(splitId(id).task)]);
  return [...new Set(['heeler', ...names])].filter((name): name is string => /^\S{1,250}$/.test(name ?? ''));
}

/** Each target must be a branch, and no branch of the user's may be taken for a task's. */
export function checkBranches(drafts: Draft[]): void {
  for (const draft of drafts.filter(({ task }) => task.spec.sharedDir === null)) {
    const { branches, git } = draft.site;
    const [{ target }, own] = [draft.entry, branchOf(draft.task.id)];
    if (branches.has('heeler'))
      throw new BadInput('the branch "heeler" keeps git from making any branch heeler/<task>: rename it');
    if (target !== undefined && !branches.has(target))
      throw complaint(draft, `there is no local branch ${JSON.stringify(target)} in ${git.cwd}`);
    if (branches.has(own)) throw complaint(draft, `the branch ${own} exists already; delete it or choose another id`);
  }
}
