import type { Context, Rules } from '../rules.ts';
import type { Task } from '../task/task.ts';

/** What a host reports about itself. It contains no secrets. */
export interface Offer {
  version: string;
  concurrency: number;
  dailyBudgetUsd: number;
  utcOffset: number;
  /** The kind of each agent that is installed there. */
  agents: Record<string, string>;
  /** The account of each agent that has a `login`. */
  accounts: Record<string, string>;
  /** The digests of its notice channels. */
  channels: string[];
  /** The rules of the checkouts in which tasks were added there, so that every host decides alike. */
  rules: Record<string, Rules>;
  /** Why it cannot take certain tasks, by their `needOf` key. */
  declines: Record<string, string>;
}

/** One machine of several. On a single machine there is none. */
export interface Host {
  name: string;
  /** Distinguishes two homes that use the same host name. */
  homeId: string;
  joinedAt: number;
  isGone: boolean;
  goneAt?: number;
  /** Set only in the change that deletes the host. */
  isForgotten?: true;
  isDraining: boolean;
  offer: Offer;
}

export type HostNews =
  | { kind: 'report'; homeId: string; offer: Offer }
  | { kind: 'gone' }
  | { kind: 'forget' }
  | { kind: 'drain'; isDraining: boolean };

interface WithHosts {
  hosts: ReadonlyMap<string, Host>;
}

export function isOpen(host: Host | undefined): boolean {
  return host !== undefined && !host.isGone && !host.isDraining;
}

export function isGone(fleet: WithHosts, name: string | undefined): boolean {
  return fleet.hosts.get(name ?? '')?.isGone === true;
}

/** The hosts that are not gone, the longest-serving first. */
export function presentHosts(fleet: WithHosts): Host[] {
  return [...fleet.hosts.values()]
    .filter((host) => !host.isGone)
    .sort((a, b) => a.joinedAt - b.joinedAt || (a.name < b.name ? -1 : 1));
}

/** All hosts use the lowest daily budget, and the time zone of the longest-serving host. */
export function commonBudget(fleet: WithHosts): Partial<Pick<Context, 'dailyBudgetUsd' | 'utcOffset'>> {
  const offers = presentHosts(fleet).map((host) => host.offer);
  const dailyBudgetUsd = Math.min(...offers.map((offer) => offer.dailyBudgetUsd));
  return offers[0] ? { dailyBudgetUsd, utcOffset: offers[0].utcOffset } : {};
}

/** A key for everything that a host needs in order to run the task. Many tasks share one key. */
export function needOf({ spec, gate }: Task): string {
  return [spec.home, spec.repo, spec.remote, spec.target, spec.agent, spec.team, gate.reviewer].join('\n');
}
