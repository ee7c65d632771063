import type { Owed } from '../owed.ts';
import type { ForgePlace } from './pull.ts';

/** The issue that a task was made of. */
export interface IssueLink {
  place: ForgePlace;
  number: number;
  url: string;
}

/** `heeler issues on`, for one repository. */
export interface IssueWatch {
  /** Its address on the forge. */
  repository: string;
  place: ForgePlace;
  /** The checkout in which the tasks are added, and among several hosts the one that has it. */
  checkout: string;
  host?: string;
  target: string;
}

/** Why an issue, or all of them, do not become tasks. */
export interface IssueTrouble {
  key: string;
  text: string;
}

/** Writes heeler's one comment on an issue. */
export interface NoteJob {
  kind: 'note';
  task: string;
  issue: IssueLink;
  text: string;
}

export interface IssueNote {
  job: Owed<NoteJob>;
  /** What the comment should say by now. */
  latest: string;
  host?: string;
  since: number;
}

/** They are no part of their tasks, because the last one is owed when its task has ended. */
export interface IssueNotes {
  /** Names the jobs. */
  name: string;
  jobsIssued: number;
  due: IssueNote[];
}

export function repositoryOf({ url, repo }: ForgePlace): string {
  return `${url}/${repo}`.toLowerCase();
}
