import type { Database } from '../tables.ts';
import { type Migration, rewriteTasks } from './migration.ts';

interface Row {
  gate: object;
  retriedAt: number;
  followers: string[];
  work: { commit: string | null } | null;
  origin: { base: string } | null;
  phase: { kind: string; job?: { kind: string; commit: string | null; checks: object[] } };
  parents: { result: object | null }[];
}

interface Queue {
  idleMs: number;
  jobsIssued: number;
  name: string;
  candidate: object | null;
  job: { kind: string } | null;
}

/** The gate's jobs are trials, and workspaces come from a pool. */
export const trials: Migration = {
  schema: [],
  async rewriteRows(transaction) {
    await rewriteTasks(transaction, ({ weakened, ...row }: Row & { weakened: string[] }) => ({
      ...row,
      assessment: { proof: null, doubts: weakened.map((text) => ({ text })), untried: [] },
      gate: { ...row.gate, tools: [], sources: {}, environment: '' },
      phase: phaseOf(row),
      lease: null,
      handedOn: row.followers.length > 0 && row.work?.commit ? [row.work.commit] : undefined,
      parents: row.parents.map((link) => ({ ...link, result: link.result && { ...link.result, inspectedBy: null } })),
    }));
    await rewriteEntities(transaction, 'ledger', (ledger: object) => ({ ...ledger, pool: { made: 0, idle: [] } }));
    await rewriteEntities(transaction, 'queue', queueOf);
  },
};

function phaseOf({ phase, origin, retriedAt }: Row): object {
  if (phase.job?.kind === 'review') return { ...phase, job: { ...phase.job, lease: null } };
  if (phase.job?.kind !== 'verify') return phase;
  const { commit, checks, ...job } = phase.job;
  const evidence = {
    ...{ commit, base: (commit && origin?.base) ?? null, changedSince: null, subject: 'task' },
    ...{ startedAt: Date.now(), trustedAfter: retriedAt, setup: { work: [], base: [] } },
    checks: checks.map((check) => ({ check, work: [], base: [] })),
  };
  return { ...phase, job: { ...job, trial: { side: 'work', commit, checks }, lease: null }, evidence };
}

/** A batch that was being checked starts over. */
function queueOf({ idleMs, ...queue }: Queue): object {
  const candidate = queue.candidate && { carried: [], ...queue.candidate, evidence: null };
  if (queue.job?.kind !== 'verify') return { ...queue, candidate };
  const jobsIssued = queue.jobsIssued + 1;
  return {
    ...queue,
    candidate,
    jobsIssued,
    job: { ...queue.job, kind: 'integrate', id: `${queue.name}~${jobsIssued}` },
  };
}

async function rewriteEntities<Entity>(
  database: Database,
  kind: 'ledger' | 'queue',
  rewrite: (entity: Entity) => object,
): Promise<void> {
  for (const { name, body } of await database.selectFrom('entities').selectAll().where('kind', '=', kind).execute()) {
    const update = database.updateTable('entities').set({ body: JSON.stringify(rewrite(JSON.parse(body))) });
    await update.where('kind', '=', kind).where('name', '=', name).execute();
  }
}
