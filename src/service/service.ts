import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput } from '../core/errors.ts';
import { accept, cancel, merge, retry, retryAll, tell } from './act.ts';
import { add } from './add.ts';
import { audit } from './audit.ts';
import { type Call, type Connection, type Daemon, refuseWorker } from './call.ts';
import { claim } from './claim.ts';
import { pause, resume, stop } from './control.ts';
import { diff } from './diff.ts';
import { gc } from './gc.ts';
import { hook } from './hook.ts';
import { drain } from './hosts.ts';
import { ack, inbox, tryChannels } from './inbox.ts';
import { dashboardAddress, hookAddress, revokeDashboards } from './listen.ts';
import { deaths, list, logs, report, show } from './look.ts';
import { awaitNotices } from './orchestrator.ts';
import { browse } from './overview/history.ts';
import { stats } from './stats.ts';
import { status } from './status.ts';
import { results, wait } from './wait.ts';
import { listRows, watchList } from './watch-list.ts';

/** All that can be asked of heeler. Every way in parses its input and calls one of these. */
const service = {
  accept,
  ack,
  add,
  audit,
  awaitNotices,
  browse,
  cancel,
  claim,
  dashboardAddress,
  deaths,
  diff,
  drain,
  gc,
  hook,
  hookAddress,
  inbox,
  list,
  logs,
  merge,
  pause,
  report,
  results,
  resume,
  retry,
  retryAll,
  revokeDashboards,
  show,
  stats,
  status,
  stop,
  tell,
  tryChannels,
  wait,
  listRows,
  watchList,
};

export type Method = keyof typeof service;
export type ParamsOf<Name extends Method> = Parameters<(typeof service)[Name]>[1];
export type ResultOf<Name extends Method> = Awaited<ReturnType<(typeof service)[Name]>>;

/**
 * Open to any other worker, but a way out of a sandbox: a new task has a folder and checks of the caller's choice, a
 * hook can attach one, and a channel runs a program.
 */
const CLOSED_TO_CONFINED: Partial<Record<Method, string>> = {
  add: 'add tasks',
  awaitNotices: 'take notices',
  hook: 'attach a session',
  hookAddress: "get the hook's token",
  tryChannels: 'try the channels',
};

export async function handle(
  daemon: Daemon,
  { method, params, key, cwd, env }: Pick<Call, 'key' | 'cwd' | 'env'> & { method: string; params: unknown },
  connection: Connection,
): Promise<unknown> {
  if (!Object.hasOwn(service, method)) throw new BadInput(`this daemon has no method "${method}"`);
  const call: Call = { key, cwd, env, ...connection };
  const closed = CLOSED_TO_CONFINED[method as Method];
  if (closed && call.confined) await refuseWorker(daemon, call, `${closed} while it is confined`);
  if (daemon.cluster && method !== 'stop') await catchUp(daemon, method === 'claim' ? connection.closed : null);
  return service[method as Method](daemon, params as never, call);
}

/** A request sees all that any host has answered before it. With `patience`, it outwaits a database that is away. */
async function catchUp({ engine }: Daemon, patience: AbortSignal | null): Promise<void> {
  for (;;) {
    try {
      return await engine.catchUp();
    } catch (error) {
      if (patience?.aborted ?? true) throw error;
      await sleep(500);
    }
  }
}
