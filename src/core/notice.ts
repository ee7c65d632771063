export type NoticeKind = 'done' | 'escalated' | 'cancelled' | 'paused' | 'blocked' | 'ready';
export type NoticeState = 'pending' | 'delivered' | 'acked' | 'closed';

export interface Notice {
  seq: number;
  kind: NoticeKind;
  /** What it is about. When that clears, its open notices are settled together. */
  subject: string;
  task: string | null;
  state: NoticeState;
  text: string;
  createdAt: number;
  /** Of its task, for routing and statistics. */
  about: { repo: string; agent: string; team: string | null; owners: string[] } | null;
}

/** A remote or a disk that a task or a merge queue is waiting for. */
export interface Absence {
  /** Of the notice, which all that wait for one repository share. */
  subject: string;
  since: number;
  why: string;
}

/** Stands for the owners of a task that ended long ago. Its notice is open, and is pushed to nobody. */
export const NOBODY = 'nobody';

export const subjects = {
  task: (id: string): string => `task:${id}`,
  agent: (name: string): string => `agent:${name}`,
  queue: (key: string): string => `queue:${key}`,
  away: (repository: string): string => `away:${repository}`,
  pull: (task: string): string => `pull:${task}`,
  issues: (repository: string, key: string): string => `issues:${repository} ${key}`,
  budget: 'budget',
  disk: (host: string | undefined): string => (host ? `disk:${host}` : 'disk'),
  hosts: 'hosts',
};
