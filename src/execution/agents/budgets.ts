import type { Config } from '../../platform/config/schema.ts';
import type { Environment } from '../../platform/system/home.ts';
import { type Agent, resolveAgent } from './resolve.ts';

/** These agents and, in turn, all that they may fall back to. */
export function withFallbacks(config: Config, names: (string | null | undefined)[]): string[] {
  const found = new Set(names.flatMap((name) => name ?? []));
  for (const name of found) {
    const fallback = config.agents[name]?.fallback;
    if (fallback !== undefined) found.add(fallback);
  }
  return [...found];
}

/**
 * Why a dollar budget that the user set cannot be enforced for this agent, or null. That is so if the agent reports
 * tokens but no cost. The default daily budget is ignored here, because the user did not ask for it.
 */
export function budgetFault(config: Config, name: string, agent: Agent, taskBudget: number | null): string | null {
  const { adapter, settings, env } = agent;
  if (adapter.meters !== 'tokens' || settings.outside_budgets) return null;
  const mayBreakDaily = (): boolean => config.daily_budget_usd !== undefined && adapter.payer(env) !== 'subscription';
  const key = taskBudget !== null ? 'budget_usd' : mayBreakDaily() && 'daily_budget_usd';
  if (!key) return null;
  return `${name} reports tokens but no cost, so ${key} cannot be kept. Remove it, or set outside_budgets = true under [agents.${name}] to let ${name} work without a dollar limit`;
}

/** The first `budgetFault` among these agents and their fallbacks. */
export function budgetFaultAmong(
  config: Config,
  env: Environment,
  names: (string | null | undefined)[],
  taskBudget: number | null,
): string | null {
  const faults = withFallbacks(config, names).map((name) =>
    budgetFault(config, name, resolveAgent(config, name, env), taskBudget),
  );
  return faults.find(Boolean) ?? null;
}
