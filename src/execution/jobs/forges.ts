import type { NoteJob } from '../../core/forge/issue.ts';
import type { ForgePlace, Sighting } from '../../core/forge/pull.ts';
import type { ResultFor, ResultOf } from '../../core/jobs.ts';
import type { JobOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import type { IssueText } from '../../core/text/issue.ts';
import type { Git } from '../../platform/git/git.ts';
import type { Remote } from '../../platform/git/remote.ts';
import type { Environment } from '../../platform/system/home.ts';
import type { Mask } from '../../platform/system/secrets.ts';

/** What a forge's jobs need of the job that they are part of. */
export interface ForgeContext {
  /** With this host's paths. */
  task: Task;
  abort: AbortSignal;
  mask: Mask;
  repository: Git;
  remote(name: string): Promise<Remote>;
}

/** All that is done on forges. Its code is loaded only when a task has one. */
export interface Forges {
  /** Throws if the forge, the token or the repository cannot be used just now. */
  reach(place: ForgePlace): Promise<void>;
  /** The variables with which git shows the token to the forge, and to no other server. */
  gitAccess(place: ForgePlace, env: Environment): Promise<Environment>;
  /** Readies the task's pull request for a push. If that has been merged or closed, it returns the news instead. */
  beforePush(context: ForgeContext): Promise<Sighting | null>;
  /** Opens the pull request of the pushed branch, or renews its evidence. */
  propose(context: ForgeContext): Promise<ResultOf<'published'>>;
  watch(context: ForgeContext, job: JobOf<'watch'>): Promise<ResultFor<'watch'>>;
  reply(context: ForgeContext, job: JobOf<'reply'>): Promise<ResultFor<'reply'>>;
  rerun(context: ForgeContext, job: JobOf<'rerun'>): Promise<ResultFor<'rerun'>>;
  land(context: ForgeContext): Promise<ResultFor<'land'>>;
  note(job: NoteJob): Promise<ResultFor<'note'>>;
  /** For a person who asks for it by its number, and so vouches for it as it is now. */
  readIssue(place: ForgePlace, number: number, trusted: string[]): Promise<IssueText & { url: string }>;
}
