import { sortComments } from '../../core/forge/comments.ts';
import type { Beneath, CiCheck, Comment, ForgeRules, Sighting } from '../../core/forge/pull.ts';
import { branchOf } from '../../core/ids.ts';
import { pullOf, type Task, upstreamOf } from '../../core/task/task.ts';
import type { ForgeContext } from '../../execution/jobs/forges.ts';
import { filesInConflict, Merger } from '../../platform/git/merge.ts';
import { digest } from '../../platform/system/files.ts';
import type { Home } from '../../platform/system/home.ts';
import type { Forge, PullFacts } from './forge.ts';
import { trustedAmong } from './trust.ts';

/** A stamp misses some changes, such as an edited comment. */
const STAMP_TRUSTED_MS = 10 * 60_000;
const MOST_CONFLICTS = 100;

type Talk = ReturnType<typeof sortComments>;

/** Looks at one task's pull request, again and again. It asks only for what may have changed. */
export class Lookout {
  private details?: { stamp: string; at: number; checks: CiCheck[]; talk: Talk };
  private conflicts?: { between: string; at: number; files: string[] };

  constructor(
    private readonly forge: Forge,
    private readonly context: ForgeContext,
    private readonly home: Home,
  ) {}

  async look(task: Task, { trusted }: ForgeRules): Promise<Sighting> {
    const pull = pullOf(task);
    const [facts, stack] = await Promise.all([this.forge.pull(pull.number), stackOf(this.forge, pull.beneath)]);
    if (facts.state !== 'open') return sightingOf(facts);
    const head = await this.headOf(facts);

    const stamp = [facts.stamp, head, trusted].join();
    const isKnown = facts.stamp !== null && this.details?.stamp === stamp && isRecent(this.details);
    if (!this.details || !isKnown) {
      const [checks, comments] = await Promise.all([this.forge.checks(head), this.forge.discussion(pull.number)]);
      this.details = { stamp, at: Date.now(), checks, talk: await this.sort(comments, trusted, pull.handled) };
    } else if (pull.status.ci === 'pending') this.details.checks = await this.forge.checks(head);

    const { checks, talk } = this.details;
    // A stacked one takes in the target when those beneath it are merged.
    const mayConflict = facts.mayConflict && stack === null && facts.base === task.spec.target && head === task.pushed;
    return {
      ...sightingOf(facts),
      head,
      review: facts.needsApproval && talk.verdict !== 'changes_requested' ? 'required' : talk.verdict,
      checks,
      requests: talk.requests,
      strangers: talk.strangers,
      conflicts: mayConflict ? await this.conflictsOf(task, facts.baseTip, head) : [],
      beneath: stack?.state ?? null,
    };
  }

  /** A forge's API hears of a push some time after its git has. */
  private async headOf({ head }: PullFacts): Promise<string> {
    const { id, gate, pushed } = this.context.task;
    if (head === pushed) return head;
    return (await (await this.context.remote(gate.remote)).fetch(branchOf(id))) ?? pushed ?? head;
  }

  private async sort(comments: Comment[], listed: string[], handled: string[]): Promise<Talk> {
    const authors = comments.map(({ author }) => author);
    const keyed = comments.map((one) => ({ ...one, key: `${one.id}:${digest(one.text).slice(0, 8)}` }));
    return sortComments(keyed, await trustedAmong(this.forge, authors, listed), handled);
  }

  private async conflictsOf(task: Task, baseTip: string, head: string): Promise<string[]> {
    const between = `${baseTip} ${head}`;
    if (this.conflicts?.between === between && isRecent(this.conflicts)) return this.conflicts.files;
    const { repository, task: local } = this.context;
    const tip = await (await this.context.remote(`${upstreamOf(local)}`)).fetchTarget(`${task.spec.target}`);
    await (await this.context.remote(local.gate.remote)).fetchMissing([{ branch: branchOf(task.id), commit: head }]);
    const merged = await new Merger(this.home, repository, local.spec.checkout).mergeTrees(head, tip, []);
    this.conflicts = { between, at: Date.now(), files: filesInConflict(merged).slice(0, MOST_CONFLICTS) };
    return this.conflicts.files;
  }
}

function isRecent({ at }: { at: number }): boolean {
  return Date.now() - at < STAMP_TRUSTED_MS;
}

export function sightingOf({ state, head, base, mergedAs, isDraft, isInMergeQueue, isBehind }: PullFacts): Sighting {
  const nothing = { review: 'none' as const, checks: [], requests: [], strangers: [], conflicts: [], beneath: null };
  return { state, head, base, mergedAs, isDraft, isInMergeQueue, isBehind, ...nothing };
}

/** The nearest pull request beneath that is not merged or, if all are, the last of them. */
export async function stackOf(forge: Forge, beneath: Beneath[]): Promise<(Beneath & Pick<Sighting, 'state'>) | null> {
  let found = null;
  for (const one of beneath.toReversed()) {
    found = { ...one, state: (await forge.pull(one.number)).state };
    if (found.state !== 'merged') break;
  }
  return found;
}
