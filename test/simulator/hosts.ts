import type { Event } from '../../src/core/events.ts';
import type { Fleet } from '../../src/core/fleet.ts';
import { needOf } from '../../src/core/hosts/host.ts';
import type { Task } from '../../src/core/task/task.ts';
import type { Random } from '../support/random.ts';

const NAMES = ['a', 'b', 'c'];
/** What is left of a wrong clock after it has been set by the database's. */
const MOST_SKEW_MS = 2_000;

/** The machines as they really are. One that is away has been killed or cut off, and the fleet may not know yet. */
export class Hosts {
  /** A single machine has no name. */
  readonly names: (string | undefined)[];
  private readonly away = new Set<string | undefined>();
  private readonly skews = new Map<string | undefined, number>();

  constructor(
    private readonly random: Random,
    private readonly concurrency: number,
  ) {
    this.names = random.chance(0.5) ? NAMES : [undefined];
  }

  get areSeveral(): boolean {
    return this.names.length > 1;
  }

  present(): (string | undefined)[] {
    return this.names.filter((name) => !this.away.has(name));
  }

  isAway(name: string | undefined): boolean {
    return this.away.has(name);
  }

  skew(name: string | undefined): number {
    return this.skews.get(name) ?? 0;
  }

  /** The last host has only the first two agents. */
  canRun(host: string | undefined, task: Task, agent: string): boolean {
    return host !== 'c' || ![agent, task.gate.reviewer].includes('third');
  }

  report(fleet: Fleet, host: string): Event {
    const declined = [...fleet.tasks.values()].filter((task) => !this.canRun(host, task, task.spec.agent));
    const declines = Object.fromEntries(declined.map((task) => [needOf(task), 'it has no agent third']));
    const offer = {
      version: '',
      concurrency: this.concurrency,
      dailyBudgetUsd: 15,
      utcOffset: 0,
      agents: {},
      accounts: {},
      channels: [],
      rules: {},
      declines,
    };
    return { type: 'host', host, news: { kind: 'report', homeId: host, offer } };
  }

  /** One host always stays, so that there is one to decide. Returns the host that has just gone away, or an event. */
  trouble(fleet: Fleet): string | Event | null {
    const { random } = this;
    const host = random.pick(NAMES);
    const roll = random.between(1, 10);
    if (roll === 1) this.skews.set(host, random.between(-MOST_SKEW_MS, MOST_SKEW_MS));
    else if (roll === 2) return { type: 'host', host, news: { kind: 'drain', isDraining: random.chance(0.4) } };
    else if (!this.away.has(host) && this.present().length > 1 && roll <= 6) {
      this.away.add(host);
      return host;
    } else if (this.away.has(host) && roll <= 7) return { type: 'host', host, news: { kind: 'gone' } };
    else {
      this.away.delete(host);
      return this.report(fleet, host);
    }
    return null;
  }

  /** Those that are away stay away, and are found out. The rest are put back to work. */
  calm(fleet: Fleet): Event[] {
    this.skews.clear();
    return NAMES.flatMap((host): Event[] =>
      this.away.has(host)
        ? [{ type: 'host', host, news: { kind: 'gone' } }]
        : [this.report(fleet, host), { type: 'host', host, news: { kind: 'drain', isDraining: false } }],
    );
  }

  /** What a person does when a notice says that tasks have no host. */
  bringBack(): boolean {
    const anyWasAway = this.away.size > 0;
    this.away.clear();
    return anyWasAway;
  }
}
