import { markOf } from '../../../core/forge/comments.ts';
import type { CiCheck, Comment } from '../../../core/forge/pull.ts';
import { type Forge, type Issue, type Merge, type Proposal, type PullFacts, Refused, type Rights } from '../forge.ts';
import {
  CommonForge,
  commentOf,
  type Dated,
  isSameLabel,
  issuesWith,
  isWriting,
  oldestFirst,
  proposalOf,
  type RawComment,
  type RawIssue,
  type RawProposal,
  type User,
} from './common.ts';
import { GiteaLogs } from './gitea-logs.ts';

const VERDICTS: Record<string, Comment['verdict']> = { APPROVED: 'approved', REQUEST_CHANGES: 'changes_requested' };
const STATES: Record<string, CiCheck['state']> = {
  success: 'passed',
  skipped: 'passed',
  warning: 'passed',
  pending: 'pending',
};

interface RawPull extends RawProposal {
  head: RawProposal['head'] & { sha: string };
  base: { ref: string; sha: string };
  draft: boolean;
  mergeable: boolean;
  merged: boolean;
  merge_commit_sha: string | null;
}

interface RawReview extends RawComment {
  state: string;
  official: boolean;
  dismissed: boolean;
  comments_count: number;
}

interface RawLineComment extends RawComment {
  path: string;
  /** The line in the new file, or else in the old one. The other is 0. */
  position: number;
  original_position: number;
}

interface RawTeam {
  id: number;
  permission: string;
  units_map?: Record<string, string>;
}

interface RawStatus {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

interface RawEvent {
  type: string;
  /** Of a label: "1" if it was added. */
  body: string;
  label: { name: string } | null;
  user: User;
  created_at: string;
}

/** Gitea, and Forgejo. It has no cheap way to ask what has changed, and no call that runs CI again. */
export class Gitea extends CommonForge implements Forge {
  private readonly logs = new GiteaLogs(this.api, this.place);

  protected async askLogin(): Promise<string> {
    return (await this.api.get<{ login: string }>('/user')).login;
  }

  async rights(): Promise<Rights> {
    const { writing, hasReaders } = await this.teams();
    return {
      canPush: await this.canPushTo(this.place.headRepo),
      canMerge: await this.canPushTo(this.place.repo),
      seesWriters: !hasReaders || (writing.length > 0 && !(await this.seesMembers(writing, '')).includes(false)),
    };
  }

  /**
   * Anyone is told who can be assigned: the writers, and a team's readers. Only an administrator is told the rights of
   * others, and even that answer leaves out what a team gives.
   */
  protected async isWriter(login: string): Promise<boolean> {
    const assignees = await this.api.find<User[]>(`${this.repo}/assignees`);
    if (!assignees?.some((user) => user?.login === login)) return false;
    const { writing, hasReaders } = await this.teams();
    if (!hasReaders || (await this.permissionOf(login))) return true;
    return (await this.seesMembers(writing, `/${encodeURIComponent(login)}`)).includes(true);
  }

  private async teams(): Promise<{ writing: number[]; hasReaders: boolean }> {
    const isOwnedByUser = (await this.api.statusOf(`${this.repo}/teams`)) === 405;
    const teams = isOwnedByUser ? [] : await this.api.find<RawTeam[]>(`${this.repo}/teams`);
    const writing = (teams ?? []).filter((team) => isWriting(team.units_map?.['repo.code'] ?? team.permission));
    return { writing: writing.map(({ id }) => id), hasReaders: writing.length !== teams?.length };
  }

  /** For each team, whether the token is shown that member or, with none named, its members. */
  private seesMembers(teams: number[], member: string): Promise<boolean[]> {
    return Promise.all(teams.map(async (id) => (await this.api.find(`/teams/${id}/members${member}`)) !== null));
  }

  async proposalsFrom(branch: string): Promise<Proposal[]> {
    // It ignores `head`.
    const open = await this.list('/pulls?state=open', (page: RawProposal[]) => this.ownAmong(branch, page));
    const closed = await this.api.get<RawProposal[]>(`${this.repo}/pulls?state=closed&sort=recentupdate&limit=50`);
    return [...open, ...this.ownAmong(branch, closed)];
  }

  async propose(branch: string, text: Parameters<Forge['propose']>[1]): Promise<Proposal> {
    const head = this.place.headRepo === this.place.repo ? branch : this.headOf(branch);
    return proposalOf(await this.api.change('POST', `${this.repo}/pulls`, { ...text, head }));
  }

  async pull(number: number): Promise<PullFacts> {
    const { state, merged, head, base, draft, mergeable, merge_commit_sha } = await this.api.get<RawPull>(
      `${this.repo}/pulls/${number}`,
    );
    return {
      state: merged ? 'merged' : state === 'open' ? 'open' : 'closed',
      head: head.sha,
      base: base.ref,
      baseTip: base.sha,
      mergedAs: merge_commit_sha,
      isDraft: draft,
      isInMergeQueue: false,
      isBehind: false,
      mayConflict: !mergeable,
      needsApproval: state === 'open' && (await this.needsApproval(number, base.ref)),
      stamp: null,
    };
  }

  private async needsApproval(number: number, base: string): Promise<boolean> {
    const path = `${this.repo}/branches/${encodeURIComponent(base)}`;
    const wanted = (await this.api.find<{ required_approvals: number }>(path))?.required_approvals ?? 0;
    const reviews = wanted > 0 ? await this.reviews(number) : [];
    return (
      reviews.filter(({ state, official, dismissed }) => state === 'APPROVED' && official && !dismissed).length < wanted
    );
  }

  async merge(number: number, { head, squash, subject, body }: Merge): Promise<'merged' | 'behind'> {
    const settings = await this.api.get<{
      allow_squash_merge: boolean;
      allow_merge_commits: boolean;
      default_merge_style: string;
    }>(this.repo);
    const isAllowed = squash ? settings.allow_squash_merge : settings.allow_merge_commits;
    const style = isAllowed ? (squash ? 'squash' : 'merge') : settings.default_merge_style;
    const message = style === 'squash' && { MergeTitleField: subject, MergeMessageField: body };
    try {
      await this.api.change('POST', `${this.repo}/pulls/${number}/merge`, {
        Do: style,
        head_commit_id: head,
        ...message,
      });
      return 'merged';
    } catch (error) {
      if (error instanceof Refused && /behind/i.test(error.message)) return 'behind';
      throw error;
    }
  }

  async checks(commit: string): Promise<CiCheck[]> {
    return (await this.statuses(commit)).map(({ id, context, status, description }) => ({
      id: `status${id}`,
      name: context,
      state: STATES[status] ?? 'failed',
      text: description,
    }));
  }

  /** Its own sum judges only the page that it returns. */
  private statuses(commit: string): Promise<RawStatus[]> {
    return this.api.all(
      `${this.repo}/commits/${commit}/status?limit=50`,
      (page: { statuses: RawStatus[] | null }) => page.statuses ?? [],
      ({ statuses }, count, headers) => !statuses?.length || count >= Number(headers['x-total-count']),
    );
  }

  async log(commit: string, { id }: CiCheck): Promise<AsyncIterable<string> | null> {
    const status = (await this.statuses(commit)).find((one) => `status${one.id}` === id);
    return this.logs.of(status?.target_url ?? '');
  }

  async rerun(): Promise<void> {
    throw new Refused(405, 'Gitea has no call for that');
  }

  async discussion(number: number): Promise<Comment[]> {
    const reviews = (await this.reviews(number)).filter(({ state }) => state !== 'PENDING');
    const verdicts = reviews
      .filter(({ state }) => state !== 'REQUEST_REVIEW')
      .map((one) => ({ ...commentOf('review', one), verdict: one.dismissed ? undefined : VERDICTS[one.state] }));
    const onLines = await Promise.all(reviews.map((review) => this.commentsOf(number, review)));
    return oldestFirst(await this.plainComments(number), verdicts, ...onLines);
  }

  private reviews(number: number): Promise<RawReview[]> {
    return this.list(`/pulls/${number}/reviews?`, (page: RawReview[]) => page);
  }

  private async commentsOf(number: number, { id, comments_count }: RawReview): Promise<Dated[]> {
    const path = `${this.repo}/pulls/${number}/reviews/${id}/comments`;
    const all = comments_count > 0 ? ((await this.api.find<RawLineComment[]>(path)) ?? []) : [];
    return all.map((one) => {
      const thread = {
        id: `${one.position} ${one.original_position} ${one.path}`,
        path: one.path,
        line: one.position || null,
      };
      return { ...commentOf('line', one), thread };
    });
  }

  /** A review on the same line joins its thread. Gitea makes a draft first, and submits it with all that it holds. */
  async reply(number: number, { id, path }: NonNullable<Comment['thread']>, body: string): Promise<void> {
    const reviews = `${this.repo}/pulls/${number}/reviews`;
    const login = await this.login();
    const draft = (await this.reviews(number)).find(({ state, user }) => state === 'PENDING' && user?.login === login);
    const drafted = draft ? await this.commentsOf(number, draft) : [];
    if (drafted.some((one) => !markOf(one))) throw new Refused(409, `${login} is writing a review`);
    if (drafted.some((one) => markOf(one) === markOf({ text: body }))) {
      await this.api.change('POST', `${reviews}/${draft?.id}`, { event: 'COMMENT' });
      return;
    }
    const [new_position, old_position] = id.split(' ', 2).map(Number);
    await this.api.change('POST', reviews, {
      event: 'COMMENT',
      comments: [{ path, body, new_position, old_position }],
    });
  }

  async comments(number: number): Promise<Comment[]> {
    return oldestFirst(await this.plainComments(number));
  }

  /** It ignores paging here. */
  private async plainComments(number: number): Promise<Dated[]> {
    const all = await this.api.get<RawComment[]>(`${this.repo}/issues/${number}/comments`);
    return all.map((one) => commentOf('comment', one));
  }

  async labelled(label: string): Promise<Issue[]> {
    const query = `/issues?type=issues&state=open&labels=${encodeURIComponent(label)}`;
    return this.list(query, (page: RawIssue[]) => issuesWith(label, page));
  }

  async labelling(issue: Issue, label: string): ReturnType<Forge['labelling']> {
    const events = await this.api.all(
      `${this.repo}/issues/${issue.number}/timeline?limit=50`,
      (page: RawEvent[] | null) => page?.filter(({ type }) => type === 'label' || type === 'change_title') ?? [],
      (page) => !page?.length,
    );
    const index = events.findLastIndex(
      (one) => one.type === 'label' && one.body === '1' && isSameLabel(one.label?.name, label),
    );
    const labelled = events[index];
    if (!labelled?.user) return null;
    const wasRenamed = events.slice(index).some(({ type }) => type === 'change_title');
    return {
      by: labelled.user.login,
      mayBeEdited: wasRenamed || (await this.mayBeEdited(issue, Date.parse(labelled.created_at))),
    };
  }

  /** Its API knows of no edits. A public issue's page lists them; of a private one, any later change counts. */
  private async mayBeEdited({ number, updatedAt }: Issue, since: number): Promise<boolean> {
    const page = `${this.place.url}/${this.place.repo}/issues/${number}/content-history/list`;
    const edits = await this.api.find<{ results: { name: string }[] | null }>(page).catch(() => null);
    if (edits?.results === undefined) return Date.parse(updatedAt) > since;
    const timeOf = (entry: string): number => Date.parse([...entry.matchAll(/datetime="([^"]+)"/g)].at(-1)?.[1] ?? '');
    return (edits.results ?? []).some(({ name }) => !(timeOf(name) < since));
  }

  private list<Raw, Item>(query: string, pick: (page: Raw[]) => Item[]): Promise<Item[]> {
    let read = 0;
    return this.api.all(`${this.repo}${query}&limit=50`, pick, (page, _, headers) => {
      read += page.length;
      return page.length === 0 || read >= Number(headers['x-total-count']);
    });
  }
}
