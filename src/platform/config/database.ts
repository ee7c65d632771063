import { hostname } from 'node:os';
import { BadInput, Refusal } from '../../core/errors.ts';
import { readJson } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import { type Config, DATABASE_URL } from './schema.ts';
import { requiredSecret } from './secrets.ts';

/** Null on a single machine. */
export function databaseUrlOf(home: Home, { database, database_env: name, env_file }: Config): string | null {
  if (name === undefined) return database ?? null;
  if (database !== undefined) throw new BadInput(`${home.config}: give database or database_env, not both`);
  if (DATABASE_URL.form.test(name))
    throw new BadInput(`${home.config}: database_env takes the name of a variable; a URL goes in database`);
  const url = requiredSecret(home, env_file, name);
  if (!DATABASE_URL.form.test(url)) throw new BadInput(`${name} ${DATABASE_URL.help}`);
  return url;
}

/** On its own, a fleet's host would end its agents as unknown ones, or do again what `migrate` has moved. */
export function checkMayWorkAlone(home: Home): void {
  const database = readJson<string>(home.fleet);
  if (database)
    throw new Refusal(
      `this home's tasks are in ${database}, so set database in ${home.config}. To work alone again, remove ${home.fleet}`,
    );
}

export function hostNameOf({ host }: Config): string {
  return host ?? (hostname().split('.')[0] as string).replace(/[^\w-]/g, '-');
}

/** The settings that hold from a daemon's start to its end. */
export function membershipOf({ database, database_env, host, host_timeout }: Config): string {
  return database || database_env ? JSON.stringify([database, database_env, host, host_timeout]) : '';
}
