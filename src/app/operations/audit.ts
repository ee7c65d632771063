import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { Input } from '../../contract/operations.ts';
import type { AuditView } from '../../contract/views.ts';
import type { AuditFilter } from '../../platform/audit/trail.ts';
import { named } from '../../platform/config/validate.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { searchTasks } from '../../platform/store/browse.ts';
import { attemptNamed, type Call, findTask, teamOf } from './call.ts';
import type { TaskRecords, Uses } from './services.ts';
import { iso } from './views.ts';

export async function audit(
  services: TaskRecords & Uses<'audit' | 'settings'>,
  { id, file, team: name, limit }: Input<'audit'>,
  call: Call,
): Promise<AuditView[]> {
  const task = id === undefined || id === 'unknown' ? id : (await findTask(services, id)).id;
  const team = teamOf(services, call, name);
  const filter = {
    task,
    attempt: id && task && attemptNamed(task, id),
    team,
    file: file === undefined ? undefined : locate(file, call.cwd),
  };
  if (team !== undefined) await refuseUnknownTeam(services, team, call.cwd);
  const calls = await services.audit.find({ ...filter, kinds: ['edit', 'command'] }, limit);
  // Records of changed files are added for a query by file, or if no tool calls were reported.
  const wantsChanges = file !== undefined || calls.length === 0;
  const reported = new Set(calls.filter(({ outcome }) => outcome === 'ok').map(({ task_id }) => task_id));
  const changes = wantsChanges ? await services.audit.find({ ...filter, kinds: ['change'] }, limit) : [];
  return [...calls, ...changes.filter(({ task_id }) => !reported.has(task_id))]
    .sort((a, b) => a.at - b.at)
    .slice(-limit)
    .map(({ id: _, at, ...row }) => ({ schema_version: 2, timestamp: iso(at), ...row }));
}

/** A team also counts as known if a task or audit record names it, since it may be from another repository. */
async function refuseUnknownTeam(
  { database, settings, audit: trail }: Uses<'audit' | 'database' | 'settings'>,
  team: string,
  cwd: string,
): Promise<void> {
  const records = await trail.find({ team, kinds: ['edit', 'command', 'change'] }, 1);
  if (records.length === 0 && (await searchTasks(database, { team }, 1)).length === 0)
    named(settings.current(checkoutRoot(cwd)).teams, team, 'team');
}

function locate(file: string, cwd: string): NonNullable<AuditFilter['file']> {
  const absolute = resolve(cwd, file);
  const root = checkoutRoot(absolute);
  return existsSync(join(root, '.git'))
    ? { path: relative(root, absolute), absolute, repo: root }
    : { path: relative(cwd, absolute), absolute, repo: null };
}
