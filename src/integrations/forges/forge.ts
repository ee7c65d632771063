import type { CiCheck, Comment, Sighting } from '../../core/forge/pull.ts';

/** What heeler needs of one repository on a forge. A failure is an `Away` or, of a change, a `Refused`. */
export interface Forge {
  /** The token's user. */
  login(): Promise<string>;
  rights(): Promise<Rights>;
  /** False, too, where the forge does not say. */
  canWrite(login: string): Promise<boolean>;

  /** The open pull requests from that branch of the head repository, and any that were closed lately. */
  proposalsFrom(branch: string): Promise<Proposal[]>;
  proposal(number: number): Promise<Proposal>;
  propose(branch: string, text: Pick<Proposal, 'base' | 'title' | 'body'>): Promise<Proposal>;
  edit(number: number, change: Partial<Pick<Proposal, 'base' | 'body'>>): Promise<void>;
  pull(number: number): Promise<PullFacts>;
  /** Merges only if `head` is still its head. */
  merge(number: number, how: Merge): Promise<'merged' | 'queued' | 'behind'>;

  /** The newest run of each check on that commit. */
  checks(commit: string): Promise<CiCheck[]>;
  /** Null if the forge does not have it. */
  log(commit: string, check: CiCheck): Promise<AsyncIterable<string> | null>;
  /** Runs those of the checks again that have not been run again yet. */
  rerun(commit: string, ids: string[]): Promise<void>;

  /** All that has been said on a pull request: reviews and comments of both kinds, oldest first. */
  discussion(number: number): Promise<Comment[]>;
  reply(number: number, thread: NonNullable<Comment['thread']>, text: string): Promise<void>;
  /** The plain comments of an issue or a pull request, oldest first. */
  comments(number: number): Promise<Comment[]>;
  comment(number: number, text: string): Promise<void>;
  editComment(id: string, text: string): Promise<void>;

  /** The open issues that have the label. */
  labelled(label: string): Promise<Issue[]>;
  issue(number: number): Promise<Issue | null>;
  /** Who last gave the issue that label, and whether its text may have changed since. */
  labelling(issue: Issue, label: string): Promise<{ by: string; mayBeEdited: boolean } | null>;
}

export interface Rights {
  canPush: boolean;
  canMerge: boolean;
  /** Whether `canWrite` gets an answer. */
  seesWriters: boolean;
}

/** A pull request as text. */
export interface Proposal {
  number: number;
  url: string;
  base: string;
  title: string;
  body: string;
  isOpen: boolean;
}

export interface PullFacts
  extends Pick<Sighting, 'state' | 'head' | 'base' | 'mergedAs' | 'isDraft' | 'isInMergeQueue' | 'isBehind'> {
  baseTip: string;
  /** Only git can tell for certain. */
  mayConflict: boolean;
  needsApproval: boolean;
  /** Changes with its comments and the sum of its checks. Null if the forge has nothing of the kind. */
  stamp: string | null;
}

export interface Merge {
  head: string;
  squash: boolean;
  subject: string;
  body: string;
}

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  isOpen: boolean;
  updatedAt: string;
}

/** The forge has understood a change, and will not make it. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
