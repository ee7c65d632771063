/** The right to use one of the pool's workspaces. Whether it is warm is seen only on disk. */
export interface Lease {
  /** Never given to another workspace. */
  name: string;
  /** The host and the repository. */
  place: string;
  /** What its set-up depends on. One that was last used with the same recipe is preferred. */
  recipe: string;
}

export interface IdleWorkspace extends Lease {
  host?: string;
  bytes: number;
  since: number;
}

/** The workspaces that nobody is using, the longest idle first. A leased one is known from its task or its job. */
export interface Pool {
  made: number;
  idle: IdleWorkspace[];
}
