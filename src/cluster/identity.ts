import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { Refusal } from '../core/errors.ts';
import type { Fleet } from '../core/fleet.ts';
import { listed } from '../core/text/format.ts';
import { peekAtSqlite } from '../store/sqlite.ts';
import { type Database, OPEN_STATES } from '../store/tables.ts';
import { findTasks } from '../store/tasks.ts';
import { readJson, writeJson } from '../system/files.ts';
import type { Home } from '../system/home.ts';

export function homeIdOf(home: Home): string {
  if (!readJson(home.identity)) writeJson(home.identity, randomUUID(), { flush: true });
  return readJson(home.identity) as string;
}

/** Refuses a start that would lose track of this home's tasks. */
export async function checkMayJoin(home: Home, host: string, fleet: Fleet, database: Database): Promise<void> {
  const earlier = [...fleet.hosts.values()].find(({ homeId }) => homeId === homeIdOf(home));
  if (earlier && earlier.name !== host)
    throw new Refusal(
      `this home is in the fleet as "${earlier.name}", and cannot be renamed: set host = "${earlier.name}"`,
    );
  if (earlier || !existsSync(home.database)) return;
  const unfinished = await unfinishedIn(peekAtSqlite(home.database));
  const moved = new Set((await findTasks(database, unfinished)).map(({ id }) => id));
  const left = unfinished.filter((id) => !moved.has(id));
  if (left.length > 0) {
    throw new Refusal(
      `${home.database} holds tasks that are under way or unacknowledged (${listed(left)}). Move them with \`heeler migrate --to URL\`, or take database out of ${home.config} until they are dealt with`,
    );
  }
}

async function unfinishedIn(sqlite: Database): Promise<string[]> {
  const unseen = sqlite.selectFrom('notices').select('task_id').where('state', 'in', OPEN_STATES);
  const query = sqlite
    .selectFrom('tasks')
    .select('id')
    .where((eb) => eb('live', '=', 1).or('id', 'in', unseen));
  return (await query.execute().finally(() => sqlite.destroy())).map(({ id }) => id);
}
