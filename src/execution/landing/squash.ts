import { inheritance } from '../../core/hosts/lineage.ts';
import type { Landed } from '../../core/jobs.ts';
import { commitOf, type Task } from '../../core/task/task.ts';
import { withTrailers } from '../../core/text/commit-message.ts';
import { changesBetween } from '../../platform/git/changes.ts';
import { readCommits, WORK_TRAILER } from '../../platform/git/copies.ts';
import type { Git } from '../../platform/git/git.ts';
import { commitTree } from '../../platform/git/history.ts';
import { filesInConflict, type Merger } from '../../platform/git/merge.ts';
import type { Database } from '../../platform/store/tables.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { landingMessage } from './message.ts';

/** In a longer chain, the oldest tasks land together. */
const MOST_CARRIED = 100;

/** The work of one task that another has taken in. */
interface Carried {
  id: string;
  /** As it was handed on, and as it lies under the work, which may be a copy. */
  commit: string;
  held: string;
  /** Unset if heeler has forgotten it. */
  task: Task | undefined;
}

/** What a task has added to the queue's commit, oldest first, or the files in which it conflicts with that. */
export interface Added {
  landed: Landed[];
  conflicts: string[];
}

/** Lands work as one commit for each task. */
export class Squasher {
  constructor(
    private readonly repository: Git,
    private readonly merger: Merger,
    private readonly database: Database,
  ) {}

  /** `without` is as in `Incoming`. */
  async squash(onto: string, task: Task, without: string[]): Promise<Added> {
    const whole = await this.merger.mergeTrees(onto, commitOf(task), without);
    if (whole.stages.length > 0) return { landed: [], conflicts: filesInConflict(whole) };

    const landed: Landed[] = [];
    let [head, [tree]] = [onto, await this.repository.resolve([`${onto}^{tree}`])];
    let named: string[] = [];
    const add = async (of: Task, next: string, work?: string): Promise<void> => {
      if (next === tree) return;
      const from = head;
      head = await this.commit(of, next, from, named, task);
      [tree, named] = [next, []];
      landed.push({ task: of.id, from, to: head, work });
    };
    const before = [...without];
    for (const carried of await this.carriedBy(task, [onto, ...without])) {
      const own = await this.merger.mergeTrees(head, carried.held, before);
      const handedOn = carried.task?.handedOn ?? [];
      named.push(...handedOn.slice(0, Math.max(0, handedOn.indexOf(carried.commit))), carried.commit);
      // Work that does not fit by itself lands with that of the task that made it fit.
      if (!carried.task || own.stages.length > 0 || !(await this.staysWithin(onto, own.tree, whole.tree))) continue;
      await add(carried.task, own.tree, carried.commit);
      before.push(carried.held);
    }
    named.push(...(task.handedOn ?? []));
    await add(task, whole.tree);
    return { landed, conflicts: [] };
  }

  /** Whether a commit on the way changes no file that the last one leaves alone. */
  private async staysWithin(onto: string, tree: string, last: string): Promise<boolean> {
    const [some, all] = await Promise.all([tree, last].map((each) => changesBetween(this.repository, onto, each)));
    const paths = new Set(all?.map(({ path }) => path));
    return (some ?? []).every(({ path }) => paths.has(path));
  }

  private async commit(of: Task, tree: string, parent: string, work: string[], { gate }: Task): Promise<string> {
    const isJudged = of.judgedByHooks?.commit === of.work?.commit;
    const message = (isJudged && of.judgedByHooks?.message) || (await landingMessage(this.repository, of));
    const trailers = work.map((commit) => `${WORK_TRAILER}: ${commit}`);
    return commitTree(this.repository, tree, [parent], withTrailers(message, trailers), gate.landing?.sign);
  }

  /** The tasks whose work would reach the target with this one's, oldest first. */
  private async carriedBy(task: Task, known: string[]): Promise<Carried[]> {
    const found: Carried[] = [];
    let wanted = inheritance(task.spec, task.parents);
    if (wanted.length === 0) return found;
    const commits = await readCommits(this.repository, [commitOf(task)], known);
    const placeOf = (commit: string): number =>
      commits.findIndex(({ id, original }) => [id, original].includes(commit));
    while (wanted.length > 0 && found.length < MOST_CARRIED) {
      const arriving = wanted.filter(
        ({ id, commit }) => placeOf(commit) !== -1 && found.every((each) => each.id !== id),
      );
      const tasks = await findTasks(this.database, [...new Set(arriving.map(({ id }) => id))]);
      for (const { id, commit } of arriving) {
        const parent = tasks.find((each) => each.id === id);
        if (!parent?.spec.readOnly)
          found.push({
            id,
            commit,
            held: commits[placeOf(commit)]?.id ?? commit,
            task: parent?.work && parent.origin ? parent : undefined,
          });
      }
      wanted = tasks.flatMap(({ spec, parents }) => inheritance(spec, parents));
    }
    return found.sort((a, b) => placeOf(a.commit) - placeOf(b.commit));
  }
}
