import type { Uses } from '../../app/operations/services.ts';
import { needOf, type Offer } from '../../core/hosts/host.ts';
import { wantsHost } from '../../core/hosts/placement.ts';
import type { Rules } from '../../core/rules.ts';
import { agentCommand, resolveAgent } from '../../execution/agents/resolve.ts';
import { type Config, dailyBudgetOf } from '../../platform/config/schema.ts';
import { utcOffset } from '../../platform/system/clock.ts';
import { version } from '../../platform/system/installation.ts';
import type { Abilities } from './abilities.ts';
import type { LocalHost } from './local-host.ts';

/** This host's current offer. `adding` is a checkout in which tasks are about to be added. */
export function offerOf(
  services: Uses<'engine' | 'home' | 'settings'>,
  local: LocalHost,
  abilities: Abilities,
  channels: string[],
  adding?: string,
): Offer {
  const { settings, engine, home } = services;
  const { fleet } = engine;
  const config = settings.current(null);
  const repos = new Set(adding === undefined ? [] : [adding]);
  const faults = new Map<string, string | null | undefined>();
  for (const task of fleet.tasks.values()) {
    if (task.spec.home === local.name) repos.add(task.spec.repo);
    const mayComeHere = wantsHost(fleet, task) && (task.spec.pin ?? local.name) === local.name;
    if (mayComeHere && !faults.has(needOf(task))) faults.set(needOf(task), abilities.faultOf(task, task.spec.agent));
  }
  const env = local.environment();
  const installed = Object.entries(config.agents).filter(
    ([name, { kind }]) => kind && agentCommand(resolveAgent(config, name, env), [home.root]),
  );
  const withLogin = Object.keys(config.agents).filter((name) => config.agents[name]?.login);
  return {
    version,
    concurrency: config.concurrency,
    dailyBudgetUsd: dailyBudgetOf(config),
    utcOffset: utcOffset(),
    agents: Object.fromEntries(installed.map(([name, { kind }]) => [name, `${kind}`])),
    accounts: Object.fromEntries(withLogin.map((name) => [name, engine.context().accountOf(name)])),
    channels,
    // Keep the rules of earlier checkouts, for a task that is retried on another host.
    rules: {
      ...fleet.hosts.get(local.name)?.offer.rules,
      ...Object.fromEntries([...repos].map((repo) => [repo, rulesOf(settings.current(repo))])),
    },
    declines: Object.fromEntries([...faults].flatMap(([need, fault]) => (fault ? [[need, fault]] : [])).sort()),
  };
}

/** Picked key by key, because the rest of the settings may hold secrets. */
function rulesOf({ timeout, budget_usd, watchdog, merge, forge, agents, teams }: Config): Rules {
  const { max_deaths, max_recoveries, backoff } = watchdog;
  const mapped = <From, To>(table: Record<string, From>, pick: (entry: From) => To): Record<string, To> =>
    Object.fromEntries(Object.entries(table).map(([name, entry]) => [name, pick(entry)]));
  return {
    timeout,
    budget_usd,
    watchdog: { max_deaths, max_recoveries, backoff },
    merge: { max_conflicts: merge.max_conflicts },
    forge: forge && { poll: forge.poll, max_rounds: forge.max_rounds, merge: forge.merge, trusted: forge.trusted },
    agents: mapped(agents, ({ concurrency, fallback, outside_budgets }) => ({
      concurrency,
      fallback,
      outside_budgets,
    })),
    teams: mapped(teams, ({ concurrency, instructions }) => ({ concurrency, instructions })),
  };
}
