import { setTimeout as sleep } from 'node:timers/promises';
import type { PgBoss } from 'pg-boss';
import type { Daemon } from '../../app/operations/call.ts';
import type { Draft } from '../../app/operations/draft.ts';
import type { Hosts, Questions } from '../../app/operations/integrations.ts';
import { answer, type Question } from '../../app/operations/questions.ts';
import { messageOf, Refusal } from '../../core/errors.ts';
import { commonBudget, isGone, presentHosts } from '../../core/hosts/host.ts';
import { branchOf } from '../../core/ids.ts';
import type { Context } from '../../core/rules.ts';
import { mergedCommit, noWork, type Task } from '../../core/task/task.ts';
import { JobContext } from '../../execution/jobs/context.ts';
import { hostNameOf } from '../../platform/config/database.ts';
import type { Config } from '../../platform/config/schema.ts';
import { formatOf } from '../../platform/store/migrations.ts';
import { Unavailable } from '../../platform/store/store.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { log } from '../../platform/system/log.ts';
import type { ChannelSenders } from '../channels/senders.ts';
import { Abilities } from './abilities.ts';
import type { RemoteBranch } from './branch.ts';
import { giveWay } from './exits.ts';
import { HostRpc } from './host-rpc.ts';
import { adviceForCopy, checkMayJoin, homeIdOf, recordMembership } from './identity.ts';
import { LocalHost } from './local-host.ts';
import { offerOf } from './offer.ts';
import { place } from './placing.ts';
import { Presence, startBoss } from './presence.ts';
import { RemoteJobRunner } from './remote-jobs.ts';
import { LOGS_CHANNEL } from './shared-logs.ts';
import { DECISIONS_CHANNEL, type SharedStore } from './shared-store.ts';
import { Strays } from './strays.ts';

export { SharedStore } from './shared-store.ts';

const ROUND_MS = 2_000;
const TWIN_TIMEOUT_MS = 750;
const ROUNDS_PER_TIDYING = 15;

/** This daemon as one host of several. A single machine loads nothing from this folder. */
export class Cluster implements Hosts {
  readonly host: string;
  readonly remoteJobs: RemoteJobRunner;
  private readonly local: LocalHost;
  private readonly abilities: Abilities;
  private readonly strays: Strays;
  private readonly rpc: HostRpc;
  private readonly presence: Presence;
  private hasLeft = false;

  private constructor(
    private readonly daemon: Daemon,
    private readonly senders: ChannelSenders,
    private readonly store: SharedStore,
    boss: PgBoss,
    host: string,
  ) {
    this.host = host;
    this.local = new LocalHost(daemon, host);
    this.abilities = new Abilities(daemon, this.local);
    this.remoteJobs = new RemoteJobRunner(daemon, this.local);
    this.strays = new Strays(daemon, this.local, this.remoteJobs);
    this.rpc = new HostRpc(boss);
    this.presence = new Presence(boss, () => store.now());
  }

  static async join(
    daemon: Daemon,
    senders: ChannelSenders,
    store: SharedStore,
    url: string,
    config: Config,
  ): Promise<Cluster> {
    const { engine, home } = daemon;
    const host = hostNameOf(config);
    await checkMayJoin(home, host, engine.fleet, store);
    const boss = await startBoss(url, host, config.host_timeout);
    const cluster = new Cluster(daemon, senders, store, boss, host);
    daemon.hostEnvironment = () => cluster.local.environment();
    engine.widen = (local) => cluster.widen(local);
    senders.carries = (channel) =>
      presentHosts(engine.fleet).find(({ offer }) => offer.channels.includes(channel))?.name === host;
    // The name may be another machine's, whose heartbeat this one must not go on giving.
    await cluster.takeName().catch((error) => boss.stop().then(() => Promise.reject(error)));
    recordMembership(home, store);

    const homeId = homeIdOf(home);
    engine.onChange(({ hosts }) => {
      if (hosts.some(({ name }) => name === host) && (engine.fleet.hosts.get(host)?.homeId ?? homeId) !== homeId)
        giveWay(`another machine has taken the name "${host}" while this one was away`);
    });
    const catchUp = (): void => void engine.catchUp().catch(() => {});
    const listener = boss.getDb();
    await listener.listen?.(
      DECISIONS_CHANNEL,
      (revision) => Number(revision) > (store.revision ?? 0) && catchUp(),
      catchUp,
    );
    await listener.listen?.(
      LOGS_CHANNEL,
      (payload) => store.logs.onNotified(payload),
      () => {},
    );
    await cluster.rpc.serve(host, (question: Question) => answer(daemon, question));
    return cluster;
  }

  /** Begins the rounds, once the jobs that are still this host's have been taken up. */
  start(): void {
    this.daemon.engine.onChange(({ tasks }) => {
      for (const task of tasks) this.strays.consider(task);
    });
    void this.makeRounds();
  }

  /** Lets the others have this host's tasks at once. Only for a host on which nothing is running. */
  async leave(): Promise<void> {
    this.hasLeft = true;
    await this.daemon.engine.submit({ type: 'host', host: this.host, news: { kind: 'gone' } });
  }

  async bringHere(task: Task): Promise<Task> {
    const local = this.local.localise(task);
    const { id, spec, origin, work } = local;
    if (!spec.remote || !origin) return local;
    const branch = await this.branchOf(local);
    const commit = (mergedCommit(task) ? null : await branch.newest(task.host === this.host)) ?? work?.commit;
    const commits = [origin.base, commit ?? []].flat();
    await branch.remote.fetchMissing(
      [`${spec.target}`, branchOf(id)].flatMap((name) => commits.map((one) => ({ branch: name, commit: one }))),
    );
    if (!commit) return local;
    return { ...local, work: { ...noWork(), snapshot: commit, ...work, commit } };
  }

  async hasMovedOn(task: Task): Promise<boolean> {
    if (!task.spec.remote) return false;
    const { remote } = await this.branchOf(this.local.localise(task));
    const tip = await remote.fetch(branchOf(task.id));
    return tip !== null && tip !== task.work?.commit;
  }

  async place(repo: string, drafts: Draft[], known: Task[]): Promise<string[]> {
    const notes = await place(this.daemon.engine.fleet, this.host, drafts, known);
    await this.report(repo);
    return notes;
  }

  async ask<Name extends keyof Questions>(
    host: string,
    name: Name,
    params: Questions[Name]['params'],
    timeoutMs: number,
  ): Promise<Questions[Name]['answer'] | undefined> {
    if (isGone(this.daemon.engine.fleet, host)) return undefined;
    return (await this.rpc.ask(host, { name, params }, timeoutMs)) as never;
  }

  /** Two daemons of one name would both do each of its jobs. A copy of a home is told only by the other's answer. */
  private async takeName(): Promise<void> {
    const { engine, home } = this.daemon;
    await this.rpc.open(this.host);
    const isKnown = engine.fleet.hosts.get(this.host)?.homeId === homeIdOf(home);
    if (isKnown && (await this.ask(this.host, 'there', undefined, TWIN_TIMEOUT_MS)))
      throw new Refusal(`another daemon is at work as the host "${this.host}". ${adviceForCopy(home)}`);
    await this.report();
  }

  private async branchOf(local: Task): Promise<RemoteBranch> {
    if (local.spec.home !== this.host) await this.local.clones.open(`${local.spec.remote}`);
    return this.remoteJobs.branchOf(
      new JobContext(this.daemon, `${local.id}+look`, local, new AbortController().signal),
    );
  }

  private widen(local: Context): Context {
    return {
      ...local,
      ...commonBudget(this.daemon.engine.fleet),
      host: this.host,
      canRun: (task, agent) => this.abilities.faultOf(task, agent) === null,
      rules: (spec) => (spec.home === this.host ? local.rules(spec) : this.local.rulesAtHome(spec)),
    };
  }

  /** Tells the others of any change in what this host offers, or that it is back. */
  private report(adding?: string): Promise<void> {
    const { engine, home } = this.daemon;
    return exclusively('report', async () => {
      this.senders.sync();
      const [known, offer, homeId] = [
        engine.fleet.hosts.get(this.host),
        offerOf(this.daemon, this.local, this.abilities, this.senders.keys(), adding),
        homeIdOf(home),
      ];
      const isKnown =
        known?.homeId === homeId && !known.isGone && JSON.stringify(known.offer) === JSON.stringify(offer);
      if (!isKnown && !this.hasLeft)
        await engine.submit({ type: 'host', host: this.host, news: { kind: 'report', homeId, offer } });
    });
  }

  private async makeRounds(): Promise<void> {
    for (let [round, lastFault] = [0, '']; ; round++) {
      const fault = await this.makeRound(round % ROUNDS_PER_TIDYING === 0).then(() => '', messageOf);
      if (fault) this.presence.lostTouch();
      if (fault !== lastFault) log(fault || 'the database answers again');
      lastFault = fault;
      await sleep(ROUND_MS);
    }
  }

  private async makeRound(isTidying: boolean): Promise<void> {
    const { engine, database } = this.daemon;
    await formatOf(database).catch((error) => (error instanceof Unavailable ? Promise.reject(error) : giveWay(error)));
    await this.store.setClock();
    await engine.catchUp();
    await this.report();
    const others = presentHosts(engine.fleet)
      .map(({ name }) => name)
      .filter((name) => name !== this.host);
    for (const host of await this.presence.silent(others)) {
      log(`the host ${host} has stopped answering`);
      await engine.submit({ type: 'host', host, news: { kind: 'gone' } });
    }
    if (engine.fleet.tasks.size > 0 || engine.fleet.ledger.alarms.length > 0) await engine.submit({ type: 'survey' });
    if (isTidying) await Promise.all([this.strays.sweep(), this.store.compact()]);
  }
}
