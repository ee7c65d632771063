import { isBuiltIn } from '../../platform/config/agent-kinds.ts';
import type { Config } from '../../platform/config/schema.ts';
import type { Environment } from '../../platform/system/home.ts';
import { trySandbox } from '../sandbox/trial.ts';
import { budgetFault, withFallbacks } from './budgets.ts';
import { agentCommand, resolveAgent, standInAdvice } from './resolve.ts';

const PAYERS = { api_key: 'an API key pays', subscription: 'no API key is set, so its own login is used' };

function agentsInUse({ agent, gate, teams }: Config): (string | undefined)[] {
  return [agent, gate.reviewer, ...Object.values(teams).map((team) => team.agent)];
}

/** All but the built-in agents that the user has neither installed nor asked for. */
export function agentsOfInterest(config: Config, env: Environment, bases: string[]): string[] {
  const wanted = withFallbacks(config, agentsInUse(config));
  return Object.keys(config.agents).filter((name) => {
    const agent = resolveAgent(config, name, env);
    return !isBuiltIn(name) || wanted.includes(name) || agent.settings.command || agentCommand(agent, bases);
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
  if (!command) {
    const detail = `${agent.program} is not installed, not on PATH or not executable`;
    return [agentsInUse(config).includes(name) ? 'fail' : 'warn', detail + standInAdvice(config, name, env, bases)];
  }
  const unkept = budgetFault(config, name, agent, config.budget_usd ?? null);
  if (unkept) return [withFallbacks(config, agentsInUse(config)).includes(name) ? 'fail' : 'warn', unkept];
  const payer = agent.adapter.payer(agent.env);
  const isConfined = agent.permissions === 'workspace' && config.confine && (await trySandbox(env)).tools;
  const advice = isConfined ? null : await agent.adapter.advice?.(agent.env, agent.permissions);
  const facts = [
    command[0],
    payer && PAYERS[payer],
    agent.adapter.meters === 'tokens' && 'its cost is unknown, so no dollar budget binds it',
    advice,
  ];
  return [advice ? 'warn' : 'ok', facts.filter(Boolean).join('; ')];
}
