import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import { dailyBudgetOf } from '../config/schema.ts';
import { decide } from '../core/decide.ts';
import { nextTick } from '../core/dispatch.ts';
import { messageOf, Refusal } from '../core/errors.ts';
import { type Event, tasksNamedBy } from '../core/events.ts';
import type { Changes, Fleet } from '../core/fleet.ts';
import type { Context, Rules } from '../core/rules.ts';
import type { Task } from '../core/task/task.ts';
import type { Resources } from '../jobs/scope.ts';
import { commit } from '../store/state.ts';
import type { Tables } from '../store/tables.ts';
import { findTasks } from '../store/tasks.ts';
import { diskShortage } from '../system/disk.ts';
import { log } from './log.ts';

const RETRY_MS = 1_000;
/** `setTimeout` fires at once beyond 24 days. */
const LONGEST_TIMER_MS = 86_400_000;

/** Takes events one at a time: decides, commits, and only then lets anyone see the change. */
export class Engine {
  private readonly oneAtATime = pLimit(1);
  private readonly listeners = new EventEmitter().setMaxListeners(0);
  private isTickQueued = false;
  private isDispatching = true;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly fleet: Fleet,
    private readonly resources: Resources,
  ) {}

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
        if (this.isDispatching && !isEmpty(await this.handle({ type: 'tick' }, []))) this.tick();
        else this.wakeAt(nextTick(this.fleet, this.context()));
      } catch (error) {
        log(`dispatch failed: ${messageOf(error)}`);
        this.wakeAt(Date.now() + RETRY_MS);
      }
    });
  }

  stopDispatching(): void {
    this.isDispatching = false;
  }

  /** Runs `work` while no decision is being made. */
  between<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.oneAtATime(work);
  }

  /** Returns the function that ends the listening. */
  onChange(listener: (changes: Changes) => void): () => void {
    this.listeners.on('change', listener);
    return () => this.listeners.off('change', listener);
  }

  context(): Context {
    const { settings, home } = this.resources;
    const fleetWide = settings.current(null);
    const rules = new Map<string, Rules>();
    return {
      now: Date.now(),
      utcOffset: -new Date().getTimezoneOffset() * 60_000,
      concurrency: fleetWide.concurrency,
      dailyBudgetUsd: dailyBudgetOf(fleetWide),
      lowDisk: diskShortage(home.root, fleetWide.min_free_mb),
      rules(repo) {
        const current = rules.get(repo) ?? settings.current(repo);
        rules.set(repo, current);
        return current;
      },
    };
  }

  private async handle(event: Event, prompts: Tables['prompts'][]): Promise<Changes> {
    const recalled = await this.recall(tasksNamedBy(event));
    const context = this.context();
    const changes = decide(this.fleet, recalled, event, context);
    if (isEmpty(changes)) return changes;
    await commit(this.resources.database, changes, prompts, context).catch((error) => {
      throw new Refusal(
        `nothing was changed, because ${this.resources.home.database} cannot be written: ${messageOf(error)}`,
      );
    });
    this.fleet.apply(changes);
    this.listeners.emit('change', changes);
    return changes;
  }

  /** Those of the tasks and their parents that are settled, and so not in the fleet. */
  private async recall(ids: string[]): Promise<Map<string, Task>> {
    const settled = (wanted: string[]): Promise<Task[]> =>
      findTasks(
        this.resources.database,
        wanted.filter((id) => !this.fleet.tasks.has(id)),
      );
    const tasks = await settled(ids);
    const parents = await settled(tasks.flatMap((task) => task.parents.map(({ id }) => id)));
    return new Map([...tasks, ...parents].map((task) => [task.id, task]));
  }

  private wakeAt(time: number | null): void {
    clearTimeout(this.timer);
    if (time !== null) this.timer = setTimeout(() => this.tick(), Math.min(time - Date.now() + 1, LONGEST_TIMER_MS));
  }
}

function isEmpty({ ledger, ...lists }: Changes): boolean {
  return ledger === null && Object.values(lists).every((list) => list.length === 0);
}
