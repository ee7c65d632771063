import type { CiCheck, Comment, ForgePlace } from '../../../core/forge/pull.ts';
import type { Api } from '../api.ts';
import { type Forge, type Issue, type Merge, type Proposal, type PullFacts, Refused, type Rights } from '../forge.ts';
import {
  CommonForge,
  commentOf,
  type Dated,
  isSameLabel,
  issuesWith,
  oldestFirst,
  proposalOf,
  type RawComment,
  type RawIssue,
  type RawProposal,
  type User,
} from './common.ts';
import { type CheckRun, type CommitStatus, currentChecks, runOf, type WorkflowRun } from './github-checks.ts';
import { Graph } from './github-graph.ts';

const PAGE = 100;
const VERDICTS: Record<string, Comment['verdict']> = { APPROVED: 'approved', CHANGES_REQUESTED: 'changes_requested' };

export const GITHUB_HEADERS = { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' };

interface RawLineComment extends RawComment {
  path: string;
  line?: number | null;
  in_reply_to_id?: number;
  pull_request_review_id: number | null;
}

interface RawEvent {
  event: string;
  label?: { name: string };
  actor: User;
  created_at: string;
}

export function githubApis(url: string): { rest: string; graph: string } {
  const { protocol, host } = new URL(url);
  const own = `${protocol}//api.${host}`;
  const isHosted = host === 'github.com' || host.endsWith('.ghe.com');
  return isHosted ? { rest: own, graph: `${own}/graphql` } : { rest: `${url}/api/v3`, graph: `${url}/api/graphql` };
}

export class GitHub extends CommonForge implements Forge {
  private readonly graph: Graph;

  constructor(api: Api, place: ForgePlace) {
    super(api, place);
    this.graph = new Graph(api, place, githubApis(place.url).graph);
  }

  protected askLogin(): Promise<string> {
    return this.graph.login();
  }

  async rights(): Promise<Rights> {
    const canMerge = await this.canPushTo(this.place.repo);
    return { canPush: await this.canPushTo(this.place.headRepo), canMerge, seesWriters: canMerge };
  }

  protected async isWriter(login: string): Promise<boolean> {
    return (await this.permissionOf(login)) ?? false;
  }

  proposalsFrom(branch: string): Promise<Proposal[]> {
    const query = `/pulls?state=all&head=${encodeURIComponent(this.headOf(branch))}`;
    return this.list(query, (page: RawProposal[]) => this.ownAmong(branch, page));
  }

  async propose(branch: string, text: Parameters<Forge['propose']>[1]): Promise<Proposal> {
    const { repo, headRepo } = this.place;
    const head = { head: this.headOf(branch), ...(headRepo !== repo && { head_repo: headRepo }) };
    return proposalOf(await this.api.change('POST', `${this.repo}/pulls`, { ...text, ...head }));
  }

  async pull(number: number): Promise<PullFacts> {
    const pull = await this.graph.pull(number);
    const { state, reviewDecision, updatedAt, totalCommentsCount, statusCheckRollup } = pull;
    return {
      state: state === 'OPEN' ? 'open' : state === 'MERGED' ? 'merged' : 'closed',
      head: pull.headRefOid,
      base: pull.baseRefName,
      baseTip: pull.baseRefOid,
      mergedAs: pull.mergeCommit?.oid ?? null,
      isDraft: pull.isDraft,
      isInMergeQueue: pull.isInMergeQueue,
      isBehind: pull.mergeStateStatus === 'BEHIND' && !pull.isMergeQueueEnabled,
      mayConflict: pull.mergeable === 'CONFLICTING',
      needsApproval: reviewDecision === 'REVIEW_REQUIRED' || reviewDecision === 'CHANGES_REQUESTED',
      stamp: [updatedAt, totalCommentsCount, reviewDecision, statusCheckRollup?.state].join(),
    };
  }

  async merge(number: number, { head, squash, subject, body }: Merge): Promise<'merged' | 'queued'> {
    const { id, isMergeQueueEnabled, mergeStateStatus } = await this.graph.pull(number);
    if (isMergeQueueEnabled) return this.graph.enqueue(id, head).then(() => 'queued');
    // GitHub would let an administrator's token pass over the rules.
    if (!['CLEAN', 'HAS_HOOKS', 'UNSTABLE'].includes(mergeStateStatus))
      throw new Refused(405, `the rules of its base do not allow that yet (${mergeStateStatus.toLowerCase()})`);
    const settings = await this.api.get<Record<string, boolean | undefined>>(this.repo);
    const allowed = { merge: settings.allow_merge_commit, squash: settings.allow_squash_merge };
    const method = (squash ? (['squash', 'merge'] as const) : (['merge', 'squash'] as const)).find(
      (one) => allowed[one] ?? true,
    );
    const message = method === 'squash' && { commit_title: subject, commit_message: body };
    await this.api.change('PUT', `${this.repo}/pulls/${number}/merge`, {
      sha: head,
      merge_method: method ?? 'rebase',
      ...message,
    });
    return 'merged';
  }

  async checks(commit: string): Promise<CiCheck[]> {
    // The runs last: one that is newer than the list of checks then shows as pending.
    const [checks, statuses] = await Promise.all([
      this.checkRuns(commit),
      this.counted<CommitStatus>(`/commits/${commit}/status?`, 'statuses'),
    ]);
    return currentChecks(checks, await this.workflowRuns(commit), statuses);
  }

  private checkRuns(commit: string): Promise<CheckRun[]> {
    return this.counted(`/commits/${commit}/check-runs?filter=latest`, 'check_runs');
  }

  private workflowRuns(commit: string): Promise<WorkflowRun[]> {
    return this.counted(`/actions/runs?exclude_pull_requests=true&head_sha=${commit}`, 'workflow_runs');
  }

  async log(_commit: string, { id }: CiCheck): Promise<AsyncIterable<string> | null> {
    const job = /^check(\d+)$/.exec(id)?.[1];
    return job ? this.api.stream(`${this.repo}/actions/jobs/${job}/logs`) : null;
  }

  async rerun(commit: string, ids: string[]): Promise<void> {
    const [checks, runs] = await Promise.all([this.checkRuns(commit), this.workflowRuns(commit)]);
    const wanted = checks.filter(({ id }) => ids.includes(`check${id}`)).map((check) => runOf(check, runs));
    for (const run of new Set(wanted))
      if (run?.status === 'completed' && (run.run_attempt ?? 1) === 1)
        await this.api.change('POST', `${this.repo}/actions/runs/${run.id}/rerun-failed-jobs`, {});
  }

  async discussion(number: number): Promise<Comment[]> {
    const drafts = new Set<number | null>();
    const reviews = await this.list(`/pulls/${number}/reviews?`, (page: (RawComment & { state: string })[]) => {
      for (const { id, state } of page) if (state === 'PENDING') drafts.add(id);
      return page
        .filter(({ id }) => !drafts.has(id))
        .map((one) => ({ ...commentOf('review', one), verdict: VERDICTS[one.state] }));
    });
    const onLines = await this.list(`/pulls/${number}/comments?`, (page: RawLineComment[]) =>
      page
        .filter((one) => !drafts.has(one.pull_request_review_id))
        .map((one) => ({
          ...commentOf('line', one),
          thread: { id: String(one.in_reply_to_id ?? one.id), path: one.path, line: one.line ?? null },
        })),
    );
    return oldestFirst(await this.plainComments(number), reviews, onLines);
  }

  async reply(number: number, { id }: NonNullable<Comment['thread']>, body: string): Promise<void> {
    await this.api.change('POST', `${this.repo}/pulls/${number}/comments/${id}/replies`, { body });
  }

  async comments(number: number): Promise<Comment[]> {
    return oldestFirst(await this.plainComments(number));
  }

  private plainComments(number: number): Promise<Dated[]> {
    return this.list(`/issues/${number}/comments?`, (page: RawComment[]) =>
      page.map((one) => commentOf('comment', one)),
    );
  }

  labelled(label: string): Promise<Issue[]> {
    return this.list(`/issues?state=open&labels=${encodeURIComponent(label)}`, (page: RawIssue[]) =>
      issuesWith(label, page),
    );
  }

  async labelling({ number }: Issue, label: string): ReturnType<Forge['labelling']> {
    const events = await this.list(`/issues/${number}/events?`, (page: RawEvent[]) =>
      page.filter((one) => one.event === 'renamed' || (one.event === 'labeled' && isSameLabel(one.label?.name, label))),
    );
    const labelled = events.findLast(({ event }) => event === 'labeled');
    if (!labelled?.actor) return null;
    const editedAt = await this.graph.lastEditOf(number);
    // Times are in whole seconds.
    const isEdited = editedAt !== null && Date.parse(editedAt) >= Date.parse(labelled.created_at);
    return { by: labelled.actor.login, mayBeEdited: isEdited || events.at(-1) !== labelled };
  }

  /** An unchanged page comes without its `Link`, so a full one is always followed by another request. */
  private list<Raw, Item>(query: string, pick: (page: Raw[]) => Item[]): Promise<Item[]> {
    return this.api.all(`${this.repo}${query}&per_page=${PAGE}`, pick, (page) => page.length < PAGE);
  }

  private counted<Item>(query: string, key: string): Promise<Item[]> {
    const itemsOf = (page: Record<string, Item[]>): Item[] => page[key] ?? [];
    return this.api.all(`${this.repo}${query}&per_page=${PAGE}`, itemsOf, (page) => itemsOf(page).length < PAGE);
  }
}
