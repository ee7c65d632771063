export const FORGE_KINDS = ['github', 'gitea'] as const;

/** Where a repository's issues and pull requests are. It holds no secret. */
export interface ForgePlace {
  kind: (typeof FORGE_KINDS)[number];
  /** The forge's own address, with no slash at the end. */
  url: string;
  /** As `owner/name`: the repository that takes the pull requests, and the one that has their branches. */
  repo: string;
  headRepo: string;
  /** The variable that holds the token. Without one, `gh` is asked. */
  tokenEnv?: string;
}

export interface ForgeRules {
  poll: number;
  max_rounds: number;
  merge: boolean;
  trusted: string[];
}

export const USUAL_FORGE_RULES: ForgeRules = { poll: 30_000, max_rounds: 5, merge: false, trusted: [] };

/** A check that the forge's CI runs on one commit. */
export interface CiCheck {
  /** Each run has its own. */
  id: string;
  name: string;
  /** `held` until a person lets it run. */
  state: 'pending' | 'passed' | 'failed' | 'held';
  /** What it says of itself or, for an agent, the telling part of its log. */
  text: string;
  /** Set if the forge can run it once more: at once, or when the other jobs of its run have ended. */
  rerun?: 'now' | 'later';
}

export interface Comment {
  /** Unique in its pull request. */
  id: string;
  author: string;
  text: string;
  /** Of a review. */
  verdict?: 'approved' | 'changes_requested';
  /** Of a comment on a line. `id` tells the forge where a reply belongs. */
  thread?: { id: string; path: string; line: number | null };
}

/** A trusted person's comment on its way to the agent. */
export interface Request extends Comment {
  /** Changes when the comment is edited. */
  key: string;
  answer?: string;
}

export const CI_STATES = ['pending', 'passed', 'failed', 'none'] as const;
export const REVIEW_STATES = ['approved', 'changes_requested', 'required', 'none'] as const;
export type ReviewState = (typeof REVIEW_STATES)[number];

/** What one look at a pull request has shown. */
export interface Sighting {
  state: 'open' | 'merged' | 'closed';
  head: string;
  base: string;
  mergedAs: string | null;
  isDraft: boolean;
  isInMergeQueue: boolean;
  /** The forge merges it only when it has taken in its base. */
  isBehind: boolean;
  review: ReviewState;
  /** Those of `head`. */
  checks: CiCheck[];
  /** The first of those that the agent has yet to get. */
  requests: Request[];
  /** The people whose words are not passed on. */
  strangers: string[];
  /** The files in which git finds a conflict with the base. */
  conflicts: string[];
  /** Of the pull requests that it is stacked on: `open` if any is, and `merged` if all are. */
  beneath: 'open' | 'merged' | 'closed' | null;
}

/** What goes back to the agent in one round. */
export interface Feedback {
  requests: Request[];
  failures: CiCheck[];
  conflicts: string[];
  /** How many attempts the task had before. */
  attemptsBefore: number;
}

export const WAITS = [
  'ci',
  'parent',
  'opened',
  'merging',
  'ci_approval',
  'review',
  'draft',
  'merge',
  'ci_stuck',
  'ci_failed',
  'other_base',
  'merge_refused',
] as const;
export type Wait = (typeof WAITS)[number];

export interface PullStatus {
  ci: (typeof CI_STATES)[number];
  review: ReviewState;
  waitsFor: Wait;
  strangers: string[];
}

/** Another task's pull request, whose work lies under this one's. */
export interface Beneath {
  number: number;
  branch: string;
  commit: string;
}

/** A task's pull request on a forge. */
export interface Pull {
  number: number;
  url: string;
  base: string;
  /** For the commit that merges it. It is from before the review, whose commits describe only their own part. */
  messageBody: string;
  /** The target's commit under the head that heeler last pushed, and the time of that push. */
  start: string;
  pushedAt: number;
  status: PullStatus;
  /** The keys of the comments, and the ids of the failed checks, that have been dealt with. */
  handled: string[];
  /** Null once it has been answered. */
  feedback: Feedback | null;
  /** Oldest first. */
  beneath: Beneath[];
  /** Work from beneath that the target has gained, perhaps as a squashed commit. */
  landed: string[];
  /** The failed checks of this head that heeler has asked to be run again. `until` bounds the wait for that. */
  rerun?: { ids: string[]; until: number };
  /** The forge's last answer when heeler asked it to merge this head. Without `why`, it was put in the merge queue. */
  refusal?: { why?: string; at: number; count: number };
  /** A person has been in its workspace since the last push. */
  wasOpened?: true;
  isClosed?: true;
}

export interface Reply {
  /** Marks the reply, so that it is posted only once. */
  key: string;
  thread?: Comment['thread'];
  text: string;
}

/** What a task owes while it is in review. */
export type ForgeJob =
  /** Polls until there is something for the core to decide. */
  | { kind: 'watch' }
  | { kind: 'reply'; replies: Reply[] }
  | { kind: 'rerun'; ids: string[] }
  /** Looks once more, and merges if nothing has changed. */
  | { kind: 'land' };

export function isForgeJob<Job extends { kind: string }>(job: Job): job is Job & ForgeJob {
  return ['watch', 'reply', 'rerun', 'land'].includes(job.kind);
}
