/**
 * An effect that is owed. It is part of its owner's state until its result arrives, so it is committed with the
 * decision that caused it and run again after any crash. Every job is safe to repeat.
 */
export type Owed<Job> = Job & {
  /** Never reused. A result with any other id is stale. */
  id: string;
  notBefore: number;
  /** Set when the job should end as soon as it safely can. It still reports. */
  stop: boolean;
  /** How often it has failed for reasons that are not the agent's. */
  errors: number;
};
