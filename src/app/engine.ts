import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import { decide } from '../core/decide.ts';
import { nextTick } from '../core/dispatch.ts';
import { messageOf } from '../core/errors.ts';
import { type Event, tasksNamedBy } from '../core/events.ts';
import { type Changes, Fleet, isEmpty } from '../core/fleet.ts';
import type { Context, Rules } from '../core/rules.ts';
import type { Task } from '../core/task/task.ts';
import type { Resources } from '../execution/jobs/context.ts';
import { dailyBudgetOf } from '../platform/config/schema.ts';
import { writeDecision } from '../platform/store/state.ts';
import { Unavailable } from '../platform/store/store.ts';
import type { Database, Tables } from '../platform/store/tables.ts';
import { findTasks } from '../platform/store/tasks.ts';
import { utcOffset } from '../platform/system/clock.ts';
import { diskShortage } from '../platform/system/disk.ts';
import { log } from '../platform/system/log.ts';
import { StoreHealth } from './store-health.ts';

const RETRY_MS = 1_000;
/** How long the database may fail before that is told. A server may simply be restarting. */
const PATIENCE_MS = { local: 5_000, remote: 30_000 };

interface Outcome {
  changes: Changes;
  context: Context;
}

/** Takes events one at a time: decides, commits, and only then lets anyone see the change. */
export class Engine {
  readonly fleet = new Fleet();
  readonly health: StoreHealth;
  private readonly oneAtATime = pLimit(1);
  private readonly listeners = new EventEmitter().setMaxListeners(0);
  private isTickQueued = false;
  private isDispatching = false;
  private catchingUp: Promise<void> | null = null;
  private cancelTimer = (): void => {};

  /** `widen` turns what this machine knows into what holds for all hosts. */
  constructor(
    private readonly resources: Pick<Resources, 'home' | 'settings' | 'store' | 'clock'>,
    private readonly widen: (local: Context) => Context,
  ) {
    this.health = new StoreHealth(resources.clock, resources.store.isRemote ? PATIENCE_MS.remote : PATIENCE_MS.local);
  }

  /** Resolves once the decision is durable. `prompts` are stored in the same transaction. */
  async submit(event: Event, prompts: Tables['prompts'][] = []): Promise<Changes> {
    const changes = await this.oneAtATime(() => this.handle(event, prompts));
    this.tick();
    return changes;
  }

  /** Asks for a dispatch. Many requests give one. */
  tick(): void {
    if (this.isTickQueued || !this.isDispatching) return;
    this.isTickQueued = true;
    void this.oneAtATime(async () => {
      this.isTickQueued = false;
      try {
        if (!this.isDispatching) return;
        // Most ticks find nothing to do, and need no transaction to see that.
        const draft = this.decide({ type: 'tick' });
        if (isEmpty(draft.changes)) return this.wakeAt(nextTick(this.fleet, draft.context));
        await this.handle({ type: 'tick' }, [], draft);
        this.tick();
      } catch (error) {
        this.health.noteFault(error);
        log(`dispatch failed: ${messageOf(error)}`);
        this.wakeAt(this.resources.clock.now() + RETRY_MS);
      }
    });
  }

  setDispatching(isOn: boolean): void {
    this.isDispatching = isOn;
    this.tick();
  }

  /** Takes in what other hosts have decided. Many requests give one reading. */
  catchUp(): Promise<void> {
    const { store } = this.resources;
    this.catchingUp ??= this.oneAtATime(async () => {
      this.catchingUp = null;
      if (this.apply(await store.news(store.database, this.fleet))) this.tick();
    });
    return this.catchingUp;
  }

  /** Runs `work` in a transaction during which no host decides anything. */
  exclusively<Result>(work: (transaction: Database) => Promise<Result>): Promise<Result> {
    return this.oneAtATime(() => this.inTurn(work));
  }

  /** Runs `work` while this daemon makes no decision. */
  between<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.oneAtATime(work);
  }

  /** The listener hears of every host's decisions. Returns the function that ends the listening. */
  onChange(listener: (changes: Changes) => void): () => void {
    this.listeners.on('change', listener);
    return () => this.listeners.off('change', listener);
  }

  context(): Context {
    const { settings, home, clock } = this.resources;
    const fleetWide = settings.current(null);
    const rules = new Map<string, Rules>();
    const local: Context = {
      now: clock.now(),
      utcOffset: utcOffset(),
      concurrency: fleetWide.concurrency,
      dailyBudgetUsd: dailyBudgetOf(fleetWide),
      poolBytes: fleetWide.pool_mb * 2 ** 20,
      lowDisk: diskShortage(home.root, fleetWide.min_free_mb),
      accountOf: (agent) => [agent, fleetWide.agents[agent]?.login ?? []].flat().join('@'),
      canRun: () => true,
      rules({ repo }) {
        const current = rules.get(repo) ?? settings.current(repo);
        rules.set(repo, current);
        return current;
      },
    };
    return this.widen(local);
  }

  private async handle(event: Event, prompts: Tables['prompts'][], draft?: Outcome): Promise<Changes> {
    const { store } = this.resources;
    let isDeciding = false;
    const { changes, confirm } = await this.inTurn(async (transaction, isStale) => {
      const recalled = await this.recall(transaction, tasksNamedBy(event));
      isDeciding = true;
      const { changes, context } = draft && !isStale ? draft : this.decide(event, recalled);
      isDeciding = false;
      if (isEmpty(changes)) return { changes };
      await writeDecision(transaction, changes, prompts, context);
      return { changes, confirm: await store.publish(transaction, changes) };
    }).catch((error) => {
      if (isDeciding || error instanceof Unavailable) throw error;
      throw new Unavailable(`nothing was changed, because ${store.name} cannot be written: ${messageOf(error)}`);
    });
    if (!isEmpty(changes)) this.health.noteSuccess();
    confirm?.();
    this.apply([changes]);
    return changes;
  }

  private decide(event: Event, recalled = new Map<string, Task>()): Outcome {
    const context = this.context();
    return { changes: decide(this.fleet, recalled, event, context), context };
  }

  /** Runs `work` on a fleet that is up to date, while no other host decides. */
  private inTurn<Result>(work: (transaction: Database, wasStale: boolean) => Promise<Result>): Promise<Result> {
    const { store } = this.resources;
    return store.database.transaction().execute(async (transaction) => {
      await store.lock(transaction);
      return work(transaction, this.apply(await store.news(transaction, this.fleet)));
    });
  }

  /** Returns whether anything changed. */
  private apply(decisions: Changes[]): boolean {
    const news = decisions.filter((changes) => !isEmpty(changes));
    // All of them first, so that no listener starts a job that a later decision has taken away.
    for (const changes of news) this.fleet.apply(changes);
    for (const changes of news) this.listeners.emit('change', changes);
    return news.length > 0;
  }

  /** Those of the tasks and their parents that are settled, and so not in the fleet. */
  private async recall(transaction: Database, ids: string[]): Promise<Map<string, Task>> {
    const settled = (wanted: string[]): Promise<Task[]> =>
      findTasks(
        transaction,
        wanted.filter((id) => !this.fleet.tasks.has(id)),
      );
    const tasks = await settled(ids);
    const parents = await settled(tasks.flatMap((task) => task.parents.map(({ id }) => id)));
    return new Map([...tasks, ...parents].map((task) => [task.id, task]));
  }

  private wakeAt(time: number | null): void {
    const { clock } = this.resources;
    this.cancelTimer();
    if (time !== null) this.cancelTimer = clock.after(time - clock.now() + 1, () => this.tick());
  }
}
