import { type Migration, rewriteTasks } from './migration.ts';

type JobKind = 'backoff' | 'prepare' | 'work' | 'review' | 'save' | 'verify' | 'publish' | 'release';

/** The fields over which a task's phase was spread. */
interface Spread {
  state: string;
  endedAt: number | null;
  ending: object | null;
  job: { kind: JobKind } | null;
  slot: object | null;
  needs: string;
  stoppedFor: object | null;
  claim: object | null;
}

const PHASE_OF_JOB: Record<JobKind, (row: Spread) => object> = {
  backoff: ({ needs }) => ({ kind: 'backoff', role: needs }),
  prepare: ({ slot }) => ({ kind: 'preparing', slot }),
  work: running,
  review: running,
  save: ({ slot, state }) => ({ kind: 'saving', slot, shownAs: state }),
  verify: ({ slot }) => ({ kind: 'checking', slot }),
  publish: () => ({ kind: 'publishing' }),
  release: ({ state }) => ({ kind: 'releasing', shownAs: state }),
};

/** A task's phase is one value, and it remembers when its merge was ordered. */
export const phases: Migration = {
  schema: [],
  rewriteRows: (transaction) =>
    rewriteTasks(transaction, (row: Spread & { createdAt: number }) => {
      const { state, endedAt, ending, job, slot, needs, stoppedFor, claim, ...rest } = row;
      return { ...rest, phase: phaseOf(row), mergeOrderedAt: row.createdAt };
    }),
};

function running({ slot, claim, stoppedFor }: Spread): object {
  return { kind: 'running', slot, claim, stoppedFor };
}

function phaseOf(row: Spread): object {
  const { state, job, ending } = row;
  if (job) return { ...PHASE_OF_JOB[job.kind](row), job, ending };
  if (state === 'queued') return { kind: 'queued', role: row.needs };
  if (state === 'merging') return { kind: 'merging', ending };
  return state === 'waiting' ? { kind: 'waiting' } : { kind: 'ended', ending, at: row.endedAt };
}
