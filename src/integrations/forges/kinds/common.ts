import { isSameLogin } from '../../../core/forge/comments.ts';
import type { Comment, ForgePlace } from '../../../core/forge/pull.ts';
import type { Api } from '../api.ts';
import type { Forge, Issue, Proposal } from '../forge.ts';
import { Recent } from '../recent.ts';

/** More than an agent is given, with the end, where heeler's mark stands. */
const KEPT = { start: 20_000, end: 500 };
const KNOWN_MS = { login: 600_000, writers: 60_000 };

/** Null for a user who has been deleted. */
export type User = { login: string } | null;

export interface RawComment {
  id: number;
  user: User;
  body?: string | null;
  created_at?: string;
  submitted_at?: string;
}

export interface RawIssue {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  user: User;
  state: string;
  updated_at: string;
  labels: { name: string }[];
  pull_request?: object | null;
}

export interface RawProposal {
  number: number;
  html_url: string;
  state: string;
  title: string;
  body: string | null;
  base: { ref: string };
  head: { ref: string; label: string; repo: { full_name: string } | null };
}

export type Dated = Comment & { at: number };

function textOf(body: string | null | undefined): string {
  return (body ?? '').replaceAll('\r\n', '\n').replaceAll('\0', '');
}

export function commentOf(kind: string, { id, user, body, created_at, submitted_at }: RawComment): Dated {
  const whole = textOf(body);
  const text = whole.length > KEPT.start + KEPT.end ? `${whole.slice(0, KEPT.start)}…${whole.slice(-KEPT.end)}` : whole;
  return { id: `${kind}${id}`, author: user?.login ?? 'ghost', text, at: Date.parse(submitted_at ?? created_at ?? '') };
}

export function oldestFirst(...lists: Dated[][]): Comment[] {
  return lists
    .flat()
    .sort((a, b) => a.at - b.at)
    .map(({ at: _, ...comment }) => comment);
}

function issueOf({ number, html_url, title, body, user, state, updated_at }: RawIssue): Issue {
  const text = textOf(body);
  const author = user?.login ?? 'ghost';
  return { number, url: html_url, title, body: text, author, isOpen: state === 'open', updatedAt: updated_at };
}

/** Neither forge can be trusted to leave out pull requests, and issues without the label. */
export function issuesWith(label: string, page: RawIssue[]): Issue[] {
  return page
    .filter(({ labels, pull_request }) => !pull_request && labels.some(({ name }) => isSameLabel(name, label)))
    .map(issueOf);
}

export function isSameLabel(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}

export function isWriting(permission: string): boolean {
  return ['write', 'admin', 'owner'].includes(permission);
}

export function proposalOf({ number, html_url, base, title, body, state }: RawProposal): Proposal {
  return { number, url: html_url, base: base.ref, title, body: body ?? '', isOpen: state === 'open' };
}

/** The calls in which Gitea follows GitHub. */
export abstract class CommonForge {
  protected readonly repo: string;
  private readonly logins = new Recent<string>(KNOWN_MS.login);
  private readonly writers = new Recent<boolean>(KNOWN_MS.writers);

  constructor(
    protected readonly api: Api,
    protected readonly place: ForgePlace,
  ) {
    this.repo = `/repos/${place.repo}`;
  }

  protected abstract askLogin(): Promise<string>;
  protected abstract isWriter(login: string): Promise<boolean>;

  login(): Promise<string> {
    return this.logins.get('', () => this.askLogin());
  }

  canWrite(login: string): Promise<boolean> {
    return this.writers.get(login, () => this.isWriter(login));
  }

  async proposal(number: number): Promise<Proposal> {
    return proposalOf(await this.api.get(`${this.repo}/pulls/${number}`));
  }

  async edit(number: number, change: Parameters<Forge['edit']>[1]): Promise<void> {
    await this.api.change('PATCH', `${this.repo}/pulls/${number}`, change);
  }

  async comment(number: number, body: string): Promise<void> {
    await this.api.change('POST', `${this.repo}/issues/${number}/comments`, { body });
  }

  async editComment(id: string, body: string): Promise<void> {
    await this.api.change('PATCH', `${this.repo}/issues/comments/${id.replace(/^\D+/, '')}`, { body });
  }

  async issue(number: number): Promise<Issue | null> {
    const raw = await this.api.find<RawIssue>(`${this.repo}/issues/${number}`);
    return raw && !raw.pull_request ? issueOf(raw) : null;
  }

  /** Null if the forge does not say. */
  protected async permissionOf(login: string): Promise<boolean | null> {
    const path = `${this.repo}/collaborators/${encodeURIComponent(login)}/permission`;
    const found = await this.api.find<{ permission: string }>(path);
    return found && isWriting(found.permission);
  }

  protected async canPushTo(repo: string): Promise<boolean> {
    return (await this.api.get<{ permissions?: { push: boolean } }>(`/repos/${repo}`)).permissions?.push ?? false;
  }

  /** As a forge names a branch of the head repository. */
  protected headOf(branch: string): string {
    return `${this.place.headRepo.split('/')[0]}:${branch}`;
  }

  /** Anyone can open a pull request from a branch of the same name in a fork of their own. */
  protected ownAmong(branch: string, page: RawProposal[]): Proposal[] {
    const isOwn = ({ head }: RawProposal): boolean =>
      [head.ref, head.label].includes(branch) && isSameLogin(head.repo?.full_name ?? '', this.place.headRepo);
    return page.filter(isOwn).map(proposalOf);
  }
}
