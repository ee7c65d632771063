import type { Database } from '../tables.ts';
import { type Migration, rewriteTasks } from './migration.ts';

/** The parts of a task's row that this step reads or writes. The core's types will move on, so it has its own. */
interface Row {
  id: string;
  spec: { target: string | null; readOnly: boolean };
  gate: { checks: { run: string }[] };
  origin: { base: string; tip: string | null } | null;
  work: { commit: string | null } | null;
  merged: object | null;
  parents: { id: string; result: { commit: string | null; checks?: Row['gate']['checks'] } | null }[];
}

/** A task remembers what was kept from its worktree, and a follower what its parents' work rests on and must pass. */
export const leftovers: Migration = {
  schema: [],
  async rewriteRows(transaction) {
    const handedOn = new Map<string, object>();
    await rewriteTasks(transaction, async (row: Row) => {
      const work = row.work && { ...row.work, secrets: [], suspects: [], isPartial: false };
      return { ...row, work, parents: await parentsOf(transaction, row, handedOn), kept: [], dropped: [] };
    });
  },
};

async function parentsOf(database: Database, { parents }: Row, handedOn: Map<string, object>): Promise<Row['parents']> {
  const upgraded: Row['parents'] = [];
  for (const { id, result } of parents) {
    const more = result && (handedOn.get(id) ?? (await handedOnBy(database, id, handedOn)));
    upgraded.push({ id, result: result && { ...result, ...more } });
  }
  return upgraded;
}

/** If `gc` has forgotten the parent, its follower keeps the commit that it had. */
async function handedOnBy(database: Database, id: string, handedOn: Map<string, object>): Promise<object> {
  const found = await database.selectFrom('tasks').select('body').where('id', '=', id).executeTakeFirst();
  if (!found) return { start: null, mergedInto: null, checks: [] };
  const row: Row = JSON.parse(found.body);
  const { spec, gate, origin, work, merged } = row;
  const inherited = (await parentsOf(database, row, handedOn)).flatMap(({ result }) => result?.checks ?? []);
  const checks = [...inherited, ...(spec.readOnly ? [] : gate.checks)];
  const more = {
    ...(work?.commit && { commit: spec.readOnly ? origin?.base : work.commit }),
    start: origin?.tip ?? null,
    mergedInto: merged && 'commit' in merged ? spec.target : null,
    checks: [...new Map(checks.map((check) => [check.run, check])).values()],
  };
  handedOn.set(id, more);
  return more;
}
