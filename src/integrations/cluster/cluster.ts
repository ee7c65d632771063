import type { PgBoss } from 'pg-boss';
import type { Engine } from '../../app/engine.ts';
import type { Membership } from '../../app/membership.ts';
import type { Draft } from '../../app/operations/draft.ts';
import type { Questions } from '../../app/operations/integrations.ts';
import type { Question } from '../../app/operations/questions.ts';
import { messageOf, Refusal } from '../../core/errors.ts';
import { commonBudget, isGone, presentHosts } from '../../core/hosts/host.ts';
import { branchOf } from '../../core/ids.ts';
import type { Context } from '../../core/rules.ts';
import { mergedCommit, noWork, type Task } from '../../core/task/task.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import type { Performer } from '../../execution/jobs/perform.ts';
import { hostNameOf } from '../../platform/config/database.ts';
import type { Config } from '../../platform/config/schema.ts';
import { named } from '../../platform/config/validate.ts';
import { formatOf } from '../../platform/store/migrations.ts';
import { Unavailable } from '../../platform/store/store.ts';
import type { Environment } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { log } from '../../platform/system/log.ts';
import type { ChannelSenders } from '../channels/senders.ts';
import { Abilities } from './abilities.ts';
import type { RemoteBranch } from './branch.ts';
import { exitWithoutRestart } from './exits.ts';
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

const CATCH_UP_AGAIN_MS = 500;
const ROUND_MS = 2_000;
const SAME_NAME_TIMEOUT_MS = 750;
const ROUNDS_PER_TIDYING = 15;

export interface ClusterParts extends Resources {
  engine: Engine;
  senders: ChannelSenders;
  /** The performer that a single machine uses. */
  performer: Performer;
}

/** This daemon as one host of several. A single machine loads nothing from this folder. */
export class Cluster implements Membership {
  readonly host: string;
  readonly performer: RemoteJobRunner;
  private readonly local: LocalHost;
  private readonly abilities: Abilities;
  private readonly strays: Strays;
  private readonly rpc: HostRpc;
  private readonly presence: Presence;
  private hasLeft = false;

  private constructor(
    private readonly services: ClusterParts,
    private readonly store: SharedStore,
    private readonly boss: PgBoss,
    host: string,
  ) {
    this.host = host;
    this.local = new LocalHost(services, host);
    this.abilities = new Abilities(services, this.local);
    this.performer = new RemoteJobRunner(services, this.local, services.performer);
    this.strays = new Strays(services, this.local, this.performer);
    this.rpc = new HostRpc(boss);
    this.presence = new Presence(boss, store.clock);
  }

  static async open(parts: ClusterParts, store: SharedStore, url: string, config: Config): Promise<Cluster> {
    const host = hostNameOf(config);
    await checkMayJoin(parts.home, host, parts.engine.fleet, store);
    return new Cluster(parts, store, await startBoss(url, host, config.host_timeout), host);
  }

  async join(answer: (question: Question) => Promise<unknown>): Promise<void> {
    const { host, boss, store } = this;
    const { engine, home } = this.services;
    // If the name is another machine's, stop sending heartbeats under it.
    await this.takeName().catch((error) => boss.stop().then(() => Promise.reject(error)));
    recordMembership(home, store);

    const homeId = homeIdOf(home);
    engine.onChange(({ hosts }) => {
      if (hosts.some(({ name }) => name === host) && (engine.fleet.hosts.get(host)?.homeId ?? homeId) !== homeId)
        exitWithoutRestart(`another machine has taken the name "${host}" while this one was away`);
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
    await this.rpc.serve(host, answer);
  }

  named(name = this.host): string {
    return named(Object.fromEntries(this.services.engine.fleet.hosts), name, 'host').name;
  }

  environment(): Environment {
    return this.local.environment();
  }

  carries(channel: string): boolean {
    return (
      presentHosts(this.services.engine.fleet).find(({ offer }) => offer.channels.includes(channel))?.name === this.host
    );
  }

  async catchUp(retryUntil: AbortSignal | null): Promise<void> {
    for (;;) {
      try {
        return await this.services.engine.catchUp();
      } catch (error) {
        if (retryUntil?.aborted ?? true) throw error;
        await this.services.clock.sleep(CATCH_UP_AGAIN_MS);
      }
    }
  }

  start(): void {
    this.services.engine.onChange(({ tasks }) => {
      for (const task of tasks) this.strays.consider(task);
    });
    void this.makeRounds();
  }

  async leave(): Promise<void> {
    this.hasLeft = true;
    await this.services.engine.submit({ type: 'host', host: this.host, news: { kind: 'gone' } });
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
    const notes = await place(this.services.engine.fleet, this.host, drafts, known);
    await this.report(repo);
    return notes;
  }

  async ask<Name extends keyof Questions>(
    host: string | undefined,
    name: Name,
    params: Questions[Name]['params'],
    timeoutMs: number,
  ): Promise<Questions[Name]['answer'] | undefined> {
    if (host === undefined || isGone(this.services.engine.fleet, host)) return undefined;
    return (await this.rpc.ask(host, { name, params }, timeoutMs)) as never;
  }

  /** Two daemons with one name would both run its jobs. A copied home has the same id, so ask if one is running. */
  private async takeName(): Promise<void> {
    const { engine, home } = this.services;
    await this.rpc.open(this.host);
    const isKnown = engine.fleet.hosts.get(this.host)?.homeId === homeIdOf(home);
    if (isKnown && (await this.ask(this.host, 'there', undefined, SAME_NAME_TIMEOUT_MS)))
      throw new Refusal(`another daemon is at work as the host "${this.host}". ${adviceForCopy(home)}`);
    await this.report();
  }

  private async branchOf(local: Task): Promise<RemoteBranch> {
    if (local.spec.home !== this.host) await this.local.clones.open(`${local.spec.remote}`);
    return this.performer.branchOutsideJob(local, 'look');
  }

  widen(local: Context): Context {
    return {
      ...local,
      ...commonBudget(this.services.engine.fleet),
      host: this.host,
      canRun: (task, agent) => this.abilities.faultOf(task, agent) === null,
      rules: (spec) => (spec.home === this.host ? local.rules(spec) : this.local.rulesAtHome(spec)),
    };
  }

  /** Tells the others of any change in what this host offers, or that it is back. */
  private report(adding?: string): Promise<void> {
    const { engine, home } = this.services;
    return exclusively('report', async () => {
      this.services.senders.sync();
      const known = engine.fleet.hosts.get(this.host);
      const offer = offerOf(this.services, this.local, this.abilities, this.services.senders.keys(), adding);
      const homeId = homeIdOf(home);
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
      if (fault) this.services.engine.health.noteFault(fault);
      if (fault !== lastFault) log(fault || 'the database answers again');
      lastFault = fault;
      await this.services.clock.sleep(ROUND_MS);
    }
  }

  private async makeRound(isTidying: boolean): Promise<void> {
    const { engine, database } = this.services;
    await formatOf(database).catch((error) =>
      error instanceof Unavailable ? Promise.reject(error) : exitWithoutRestart(error),
    );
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
