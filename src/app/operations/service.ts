import { setTimeout as sleep } from 'node:timers/promises';
import { BadInput } from '../../core/errors.ts';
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

interface Operation {
  run(daemon: Daemon, params: never, call: Call): unknown;
  /**
   * Who may call it. By default no worker may, since one that could acknowledge, retry or accept could hide its own
   * failure. `unconfined` is for what would be a way out of a sandbox, such as a new task with checks of the caller's choice.
   */
  access?: 'anyone' | 'unconfined';
  /** Completes "a worker agent cannot". */
  does?: string;
}

/** All that can be asked of heeler. Every way in parses its input and calls one of these. */
const operations = {
  accept: { run: accept, does: 'accept a task' },
  ack: { run: ack, does: 'acknowledge' },
  cancel: { run: cancel, does: 'cancel a task' },
  dashboardAddress: { run: dashboardAddress, does: 'open the dashboard' },
  drain: { run: drain, does: 'drain a host' },
  gc: { run: gc, does: 'delete records' },
  merge: { run: merge, does: 'merge a task' },
  pause: { run: pause, does: 'pause an agent' },
  resume: { run: resume, does: 'resume an agent' },
  retry: { run: retry, does: 'retry a task' },
  retryAll: { run: retryAll, does: 'retry a task' },
  revokeDashboards: { run: revokeDashboards, does: "revoke the dashboard's links" },
  stop: { run: stop, does: 'stop the daemon' },
  tell: { run: tell, does: 'send messages' },

  add: { run: add, access: 'unconfined', does: 'add tasks' },
  awaitNotices: { run: awaitNotices, access: 'unconfined', does: 'take notices' },
  hook: { run: hook, access: 'unconfined', does: 'attach a session' },
  hookAddress: { run: hookAddress, access: 'unconfined', does: "get the hook's token" },
  tryChannels: { run: tryChannels, access: 'unconfined', does: 'try the channels' },

  audit: { run: audit, access: 'anyone' },
  browse: { run: browse, access: 'anyone' },
  claim: { run: claim, access: 'anyone' },
  deaths: { run: deaths, access: 'anyone' },
  diff: { run: diff, access: 'anyone' },
  inbox: { run: inbox, access: 'anyone' },
  list: { run: list, access: 'anyone' },
  listRows: { run: listRows, access: 'anyone' },
  logs: { run: logs, access: 'anyone' },
  report: { run: report, access: 'anyone' },
  results: { run: results, access: 'anyone' },
  show: { run: show, access: 'anyone' },
  stats: { run: stats, access: 'anyone' },
  status: { run: status, access: 'anyone' },
  wait: { run: wait, access: 'anyone' },
  watchList: { run: watchList, access: 'anyone' },
} satisfies Record<string, Operation>;

export type Method = keyof typeof operations;
export type ParamsOf<Name extends Method> = Parameters<(typeof operations)[Name]['run']>[1];
export type ResultOf<Name extends Method> = Awaited<ReturnType<(typeof operations)[Name]['run']>>;

/** Runs an operation, if its caller may. */
export async function invoke<Name extends Method>(
  daemon: Daemon,
  method: Name,
  params: ParamsOf<Name>,
  call: Call,
): Promise<ResultOf<Name>> {
  const { run, access, does = `call ${method}` }: Operation = operations[method];
  if (access === undefined) await refuseWorker(daemon, call, does);
  else if (access === 'unconfined' && call.confined) await refuseWorker(daemon, call, `${does} while it is confined`);
  return (await run(daemon, params as never, call)) as ResultOf<Name>;
}

export async function handle(
  daemon: Daemon,
  { method, params, key, cwd, env }: Pick<Call, 'key' | 'cwd' | 'env'> & { method: string; params: unknown },
  connection: Connection,
): Promise<unknown> {
  if (!Object.hasOwn(operations, method)) throw new BadInput(`this daemon has no method "${method}"`);
  const call: Call = { key, cwd, env, ...connection };
  if (daemon.cluster && method !== 'stop') await catchUp(daemon, method === 'claim' ? connection.closed : null);
  return invoke(daemon, method as Method, params as never, call);
}

/** A request sees all that any host has answered before it. With `retryUntil`, it outwaits a database that is away. */
async function catchUp({ engine }: Daemon, retryUntil: AbortSignal | null): Promise<void> {
  for (;;) {
    try {
      return await engine.catchUp();
    } catch (error) {
      if (retryUntil?.aborted ?? true) throw error;
      await sleep(500);
    }
  }
}
