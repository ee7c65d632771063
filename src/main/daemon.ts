import { mkdirSync, rmSync, symlinkSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Engine } from '../app/engine.ts';
import type { Membership } from '../app/membership.ts';
import { pressButton } from '../app/operations/buttons.ts';
import { collectGarbage, forgetStraySecrets } from '../app/operations/gc.ts';
import { replayMissedHooks } from '../app/operations/hook.ts';
import { handle } from '../app/operations/invoke.ts';
import { closeAbandoned } from '../app/operations/open.ts';
import { answer } from '../app/operations/questions.ts';
import type { Services } from '../app/operations/services.ts';
import { Orchestrators } from '../app/orchestrators.ts';
import { Runner } from '../app/runner.ts';
import { messageOf } from '../core/errors.ts';
import type { Changes, Fleet } from '../core/fleet.ts';
import { waitsForPerson } from '../core/forge/review.ts';
import { hasEnded, isEscalated } from '../core/task/phase.ts';
import { watchAttached } from '../execution/drivers/attached.ts';
import type { Drivers } from '../execution/drivers/driver.ts';
import { runProcess } from '../execution/drivers/process/driver.ts';
import type { Resources } from '../execution/jobs/context.ts';
import { localPerformer } from '../execution/jobs/perform.ts';
import { CheckSlots } from '../execution/jobs/slots.ts';
import { removeGateTrials } from '../execution/jobs/try-gate.ts';
import { Sessions } from '../execution/sessions/sessions.ts';
import { writePythonHook } from '../execution/workspace/environment/python-hook.ts';
import { sweepPool } from '../execution/workspace/worktree/pool.ts';
import { ChannelSenders } from '../integrations/channels/senders.ts';
import { resumeFinishingRuns } from '../integrations/cokacdir/finishing.ts';
import { ForgeSwitch } from '../integrations/forges/switch.ts';
import { MarkerSwitch } from '../integrations/markers/switch.ts';
import { LoopbackServer } from '../interfaces/http/server.ts';
import { serve } from '../interfaces/socket/server.ts';
import { AuditTrail } from '../platform/audit/trail.ts';
import { Settings } from '../platform/config/settings.ts';
import { Bulletin } from '../platform/store/bulletin.ts';
import type { Store } from '../platform/store/store.ts';
import { Vault } from '../platform/store/vault.ts';
import type { Clock } from '../platform/system/clock.ts';
import { DAEMON_EXIT } from '../platform/system/daemon-exit.ts';
import { type Home, PRIVATE_DIRECTORY } from '../platform/system/home.ts';
import { cliFile, isReplacedBy } from '../platform/system/installation.ts';
import { log } from '../platform/system/log.ts';
import { discard } from '../platform/system/trash.ts';
import { KeepAwake } from './awake.ts';
import { freeMemoryWhenIdle } from './idle-memory.ts';
import { outwaitOldGit, removeFinishedJobs } from './leftovers.ts';
import type { HomeLock } from './lock.ts';
import { openStore } from './open-store.ts';
import { upgradeWorktrees } from './upgrade.ts';
import { moveWorktreesIntoView } from './visible-worktrees.ts';
import { watchStore } from './watch-store.ts';

/** The safety net under all events: edited settings, disk space, a clock that jumped. */
const SWEEP_MS = 2_000;
const STOP_TIMEOUT_MS = 3_000;
const GC = { firstMs: 60_000, everyMs: 3_600_000 };

const DRIVERS: Drivers = {
  process: runProcess,
  attached: watchAttached,
  cokacdir: async (...attempt) => (await import('../integrations/cokacdir/driver.ts')).runScheduled(...attempt),
};

/** Puts the parts together, takes up what the last daemon left, and serves until it is stopped. */
export async function runDaemon(home: Home, lock: HomeLock, machineClock: Clock): Promise<void> {
  moveWorktreesIntoView(home);
  for (const directory of home.directories) mkdirSync(directory, PRIVATE_DIRECTORY);
  const settings = new Settings(home);
  const { store, openMembership, restartDue } = await openStore(home, settings, machineClock);
  const forges = new ForgeSwitch(() => services);
  const resources: Resources = {
    ...resourcesOf(home, settings, store),
    submit: async (event) => void (await engine.submit(event)),
    hostEnvironment: () => hosts.environment(),
    forges: () => forges.load(),
  };
  const engine: Engine = new Engine(resources, (local) => hosts.widen(local));
  const { fleet } = engine;
  await engine.catchUp();
  const senders = new ChannelSenders(
    resources,
    (press) => pressButton(services, press),
    (channel) => hosts.carries(channel),
  );
  const performer = localPerformer(resources, DRIVERS);
  const hosts: Membership = await openMembership({ ...resources, engine, senders, performer });

  const stop = async ({ kill = false, replaced = false }): Promise<never> => {
    engine.setDispatching(false);
    if (kill) await runner.halt();
    const leave = async (): Promise<unknown> => runner.isIdle && !replaced && hosts.leave();
    await inTime(Promise.all([resources.audit.flush(), resources.logs.flush(), leave()]));
    // A client that is cut off without a word starts the next daemon, which is what an upgrade wants.
    dismissClients(replaced ? null : { stopped: true });
    await inTime(engine.between(() => store.database.destroy().finally(() => process.exit(DAEMON_EXIT.stopped))));
    return process.exit(DAEMON_EXIT.stopped);
  };
  const markers = new MarkerSwitch();
  const http = new LoopbackServer(home, () => services);
  const faults = (): string[] => [...senders.faults(), ...markers.faults()];
  const plugged = { channels: senders, http, hosts, faults, orchestrators: new Orchestrators() };
  const services: Services = { ...resources, ...plugged, engine, stop, restartDue, startedAt: store.clock.now() };
  await hosts.join((question) => answer(services, question));
  const runner = new Runner(engine, resources, hosts.performer, hosts.host);
  await Promise.all([outwaitOldGit(home), removeFinishedJobs(home, fleet)]);
  await upgradeWorktrees(home, fleet);
  sweepPool(home, fleet);
  removeGateTrials(home);
  await forgetStraySecrets(services);
  await markers.sync(services);
  const dismissClients = await serve(home, ({ method, params, key, cwd, env, ...client }, connection) =>
    isReplacedBy(client)
      ? stop({ replaced: true })
      : handle(services, method, params, { key, cwd, env, ...connection }),
  );
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void stop({}));

  engine.onChange((changes) => {
    record(resources, changes);
    runner.sync(changes);
    if (changes.ledger) forges.sync();
    forges.follow(changes.tasks);
    if (changes.notices.length + changes.settled.length + changes.hosts.length > 0) senders.wake();
  });
  runner.sync({ tasks: [...fleet.tasks.values()], queues: [...fleet.queues.values()] });
  engine.setDispatching(true);
  hosts.start();

  const awake = new KeepAwake();
  const sweep = (): void => {
    if (!lock.isIntact()) process.exit(DAEMON_EXIT.stopped);
    senders.sync();
    void markers.sync(services);
    closeAbandoned(services).catch((error) => log(messageOf(error)));
    awake.set(fleet.busy.size > 0 || (!fleet.ledger.held && hasWork(fleet)));
    if (fleet.tasks.size > 0 || fleet.ledger.alarms.length > 0) engine.tick();
  };
  sweep();
  setInterval(() => {
    sweep();
    watchStore(store, engine, senders);
  }, SWEEP_MS);
  watch(home.root, (_, file) => (file === 'config.toml' || file === 'daemon.lock') && sweep()).on('error', () => {});

  for (const resuming of [replayMissedHooks(services), http.resume(), forges.resume(), resumeFinishingRuns(resources)])
    resuming.catch((error) => log(messageOf(error)));

  const collect = (): void =>
    void collectGarbage(services, null).catch((error) => log(`gc failed: ${messageOf(error)}`));
  setTimeout(collect, GC.firstMs);
  setInterval(collect, GC.everyMs);
  freeMemoryWhenIdle();
}

function hasWork({ tasks }: Fleet): boolean {
  for (const task of tasks.values()) if (!waitsForPerson(task)) return true;
  return false;
}

/** A database that does not answer must not keep the daemon from stopping. */
function inTime(work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work.catch(() => {}), sleep(STOP_TIMEOUT_MS)]);
}

function resourcesOf(
  home: Home,
  settings: Settings,
  store: Store,
): Omit<Resources, 'submit' | 'hostEnvironment' | 'forges'> {
  rmSync(join(home.bin, 'heeler'), { force: true });
  symlinkSync(cliFile, join(home.bin, 'heeler'));
  writePythonHook(home);
  const { database, logs, clock } = store;
  const checkSlots = new CheckSlots(() => settings.current(null).check_concurrency);
  const audit = new AuditTrail(store);
  const sessions = new Sessions(home, database);
  return {
    home,
    store,
    database,
    settings,
    vault: new Vault(home),
    bulletin: new Bulletin(),
    logs,
    audit,
    sessions,
    clock,
    checkSlots,
    watches: new Map(),
  };
}

/** Brings the files that follow the database up to date. */
function record({ home, logs, vault }: Resources, { journal, tasks, evicted }: Changes): void {
  for (const name of evicted) discard(home, join(home.pool, name));
  logs.note(journal);
  for (const task of tasks) if (hasEnded(task) && !isEscalated(task)) vault.forget(task.id);
}
