import { isBuiltIn } from '../../platform/config/agent-kinds.ts';
import { agentsInUse } from '../../platform/config/load.ts';
import { type Config, dailyBudgetOf } from '../../platform/config/schema.ts';
import type { Environment } from '../../platform/system/home.ts';
import { trySandbox } from '../sandbox/trial.ts';
import { type Agent, agentCommand, payerOf, resolveAgent, standInAdvice, withFallbacks } from './resolve.ts';
import { versionFault } from './version.ts';

/** All but the built-in agents that the user has neither installed nor asked for. */
export function agentsOfInterest(config: Config, env: Environment, bases: string[]): string[] {
  const wanted = withFallbacks(config, agentsInUse(config));
  return Object.keys(config.agents).filter((name) => {
    const agent = resolveAgent(config, name, env);
    if (!isBuiltIn(name) || wanted.includes(name) || agent.settings.command) return true;
    // Gemini CLI is listed under its own name already.
    return !name.endsWith('-acp') && agentCommand(agent, bases);
  });
}

/** What `heeler doctor` says of one agent. */
export async function examineAgent(
  config: Config,
  name: string,
  env: Environment,
  bases: string[],
): Promise<['ok' | 'warn' | 'fail', string]> {
  const agent = resolveAgent(config, name, env);
  const command = agentCommand(agent, bases);
  const faultStatus = agentsInUse(config).includes(name) ? 'fail' : 'warn';
  if (!command) {
    const detail = `${agent.program} is not installed, not on PATH or not executable`;
    return [faultStatus, detail + standInAdvice(config, name, env, bases)];
  }
  const [repo = '.'] = bases;
  const outdated = await versionFault(agent, command);
  if (outdated) return [faultStatus, outdated];
  const login = agent.adapter.loginAdvice?.(agent.env, repo);
  const isConfined = agent.permissions === 'workspace' && config.confine && (await trySandbox(env)).tools;
  const advice = isConfined ? null : await agent.adapter.advice?.(agent.env, agent.permissions);
  const facts = [command[0], login ? `it is not logged in: ${login}` : spendingOf(config, name, agent, repo), advice];
  return [login || advice ? 'warn' : 'ok', facts.filter(Boolean).join('; ')];
}

/** Who pays for the agent, and what bounds that. Null if heeler is never told what it spends. */
export function spendingOf(config: Config, name: string, agent: Agent, repo: string): string | null {
  const payer = payerOf(agent, repo);
  if (payer === null) return null;
  if (agent.settings.outside_budgets) return `no budget counts what ${name} spends (outside_budgets)`;
  if (payer === 'subscription') return `a subscription pays for ${name}`;
  const who =
    payer === 'unknown'
      ? `no subscription is known to pay for ${name}, so it may spend`
      : `an API key pays for ${name},`;
  const how = agent.adapter.meters === 'tokens' ? ', by an estimate from its tokens' : '';
  const excess = agent.adapter.mayReportCostLate ? '; one turn can pass any budget, if it reports only at the end' : '';
  return `${who} up to $${dailyBudgetOf(config)} a day (daily_budget_usd)${how}${excess}`;
}
