import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { Refusal } from '../../core/errors.ts';
import type { Fleet } from '../../core/fleet.ts';
import { listed } from '../../core/text/format.ts';
import { peekAtSqlite } from '../../platform/store/sqlite.ts';
import { type Database, OPEN_STATES } from '../../platform/store/tables.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { foldersIn, readJson, readOrMakeJson, writeJson } from '../../platform/system/files.ts';
import type { Home } from '../../platform/system/home.ts';
import type { SharedStore } from './shared-store.ts';

export function homeIdOf(home: Home): string {
  return readOrMakeJson(home.identity, randomUUID);
}

/** Records the shared database, so that this home refuses to start without it. */
export function recordMembership(home: Home, { name }: SharedStore): void {
  if (readJson(home.fleet) !== name) writeJson(home.fleet, name, { flush: true });
}

/** Refuses a start that would lose track of this home's tasks. */
export async function checkMayJoin(home: Home, host: string, fleet: Fleet, store: SharedStore): Promise<void> {
  const earlier = [...fleet.hosts.values()].find(({ homeId }) => homeId === homeIdOf(home));
  if (earlier && earlier.name !== host)
    throw new Refusal(
      `this home is in the fleet as "${earlier.name}", and cannot be renamed: set host = "${earlier.name}". ${adviceForCopy(home)}`,
    );
  if (earlier) return;
  const former = readJson<string>(home.fleet);
  if (!former && !existsSync(home.database)) return;
  const own = former ? tasksAtWork(home) : await unfinishedIn(peekAtSqlite(home.database));
  const known = new Set((await findTasks(store.database, own)).map(({ id }) => id));
  const left = own.filter((id) => !known.has(id));
  if (left.length === 0) return;
  throw new Refusal(
    former
      ? `this home is at work on ${listed(left)} for the fleet in ${former}, and ${store.name} does not know of that. Set database back, or to give that work up, remove ${home.fleet}`
      : `${home.database} holds tasks that are under way or unacknowledged (${listed(left)}). Move them with \`heeler migrate --to URL\`, or take database out of ${home.config} until they are dealt with`,
  );
}

export function adviceForCopy(home: Home): string {
  return `If this home is a copy of that host's, remove ${home.identity} and give it a name of its own`;
}

/** A job is named after its task or its queue, and only a queue's name holds a "+". */
function tasksAtWork(home: Home): string[] {
  const owners = foldersIn(home.jobs).map((job) => job.replace(/~\d+$/, ''));
  return [...new Set(owners)].filter((owner) => !owner.includes('+'));
}

async function unfinishedIn(sqlite: Database): Promise<string[]> {
  const unseen = sqlite.selectFrom('notices').select('task_id').where('state', 'in', OPEN_STATES);
  const query = sqlite
    .selectFrom('tasks')
    .select('id')
    .where((eb) => eb('live', '=', 1).or('id', 'in', unseen));
  return (await query.execute().finally(() => sqlite.destroy())).map(({ id }) => id);
}
