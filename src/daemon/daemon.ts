import { mkdirSync, rmSync, symlinkSync, watch } from 'node:fs';
import { join } from 'node:path';
import { Sessions } from '../attach/sessions.ts';
import { AuditTrail } from '../audit/trail.ts';
import { Settings } from '../config/settings.ts';
import { messageOf } from '../core/errors.ts';
import type { Changes } from '../core/fleet.ts';
import { syncFiles } from '../files/switch.ts';
import type { Resources } from '../jobs/scope.ts';
import { Slots } from '../jobs/slots.ts';
import { Couriers } from '../notify/couriers.ts';
import { pressButton } from '../service/buttons.ts';
import type { Daemon } from '../service/call.ts';
import { collectGarbage, forgetStraySecrets } from '../service/gc.ts';
import { replayMissedHooks } from '../service/hook.ts';
import { resumeListening } from '../service/listen.ts';
import { handle } from '../service/service.ts';
import { migrate } from '../store/migrations.ts';
import { openSqlite } from '../store/sqlite.ts';
import { loadFleet } from '../store/state.ts';
import { TaskLogs } from '../store/task-logs.ts';
import { Vault } from '../store/vault.ts';
import { type Home, PRIVATE_DIRECTORY } from '../system/home.ts';
import { cliFile, DAEMON_EXIT, installedAt } from '../system/installation.ts';
import { maskShapes } from '../system/secrets.ts';
import { KeepAwake } from './awake.ts';
import { Engine } from './engine.ts';
import { outwaitOldGit, removeFinishedJobs } from './leftovers.ts';
import type { HomeLock } from './lock.ts';
import { log } from './log.ts';
import { Runner } from './runner.ts';
import { serve } from './socket.ts';

/** The safety net under all events: edited settings, disk space, a clock that jumped. */
const SWEEP_MS = 2_000;
const GC = { firstMs: 60_000, everyMs: 3_600_000 };

/** Puts the parts together, takes up what the last daemon left, and serves until it is stopped. */
export async function runDaemon(home: Home, lock: HomeLock): Promise<void> {
  const resources = await openResources(home);
  const fleet = await loadFleet(resources.database);
  const engine = new Engine(fleet, resources);
  const runner = new Runner(engine, resources);
  await Promise.all([outwaitOldGit(home), removeFinishedJobs(home, fleet)]);

  const stop = async ({ kill = false, replaced = false }): Promise<never> => {
    engine.stopDispatching();
    if (kill) await runner.halt();
    await resources.audit.flush().catch(() => {});
    // A client that is cut off without a word starts the next daemon, which is what an upgrade wants.
    dismissClients(replaced ? null : { stopped: true });
    await engine.between(() => resources.database.destroy().finally(() => process.exit(DAEMON_EXIT.stopped)));
    return new Promise(() => {});
  };
  const couriers = new Couriers(resources, (press) => pressButton(daemon, press));
  const daemon: Daemon = { ...resources, engine, couriers, stop, startedAt: Date.now() };
  await forgetStraySecrets(daemon);
  await syncFiles(daemon);
  const dismissClients = await serve(home, (request, call) =>
    request.installedAt > installedAt ? stop({ replaced: true }) : handle(daemon, request, call),
  );
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void stop({}));

  engine.onChange((changes) => {
    record(resources, changes);
    runner.sync(changes);
    if (changes.notices.length > 0) couriers.wake();
  });
  runner.sync({ tasks: [...fleet.tasks.values()], queues: [...fleet.queues.values()] });

  const awake = new KeepAwake();
  const sweep = (): void => {
    if (!lock.isIntact()) process.exit(DAEMON_EXIT.stopped);
    couriers.sync();
    void syncFiles(daemon);
    awake.set(fleet.busy.size > 0 || (!fleet.ledger.held && fleet.tasks.size > 0));
    if (fleet.tasks.size > 0 || fleet.ledger.alarms.length > 0) engine.tick();
  };
  sweep();
  setInterval(sweep, SWEEP_MS);
  watch(home.root, (_, file) => (file === 'config.toml' || file === 'daemon.lock') && sweep()).on('error', () => {});

  for (const resume of [replayMissedHooks, resumeListening])
    void resume(daemon).catch((error) => log(messageOf(error)));

  const collect = (): void => void collectGarbage(daemon, null).catch((error) => log(`gc failed: ${messageOf(error)}`));
  setTimeout(collect, GC.firstMs);
  setInterval(collect, GC.everyMs);
}

async function openResources(home: Home): Promise<Resources> {
  for (const directory of home.directories) mkdirSync(directory, PRIVATE_DIRECTORY);
  rmSync(join(home.bin, 'heeler'), { force: true });
  symlinkSync(cliFile, join(home.bin, 'heeler'));
  const database = openSqlite(home.database);
  await migrate(database);
  const settings = new Settings(home);
  const checkSlots = new Slots(() => settings.current(null).check_concurrency);
  const [logs, audit] = [new TaskLogs(home), new AuditTrail(database)];
  const sessions = new Sessions(home, database);
  return { home, database, settings, vault: new Vault(home), logs, audit, sessions, checkSlots, watches: new Map() };
}

/** Brings the files that follow the database up to date. */
function record({ logs, vault }: Resources, { journal, tasks }: Changes): void {
  for (const { task, text } of journal) logs.append(task, [{ source: 'heeler', kind: 'note', text: maskShapes(text) }]);
  for (const { id, state } of tasks) if (state === 'done' || state === 'cancelled') vault.forget(id);
}
