import type { Input } from '../../contract/operations.ts';
import type { HostView } from '../../contract/views.ts';
import { required } from '../../core/errors.ts';
import type { Fleet } from '../../core/fleet.ts';
import type { AgentKind } from '../../platform/config/agent-kinds.ts';
import type { Config } from '../../platform/config/schema.ts';
import type { Call } from './call.ts';
import type { Uses } from './services.ts';
import { until } from './wait.ts';

export function hostViews({ hosts, busy }: Fleet): HostView[] {
  return [...hosts.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, isGone, isDraining, offer }) => ({
      name,
      state: isGone ? 'gone' : isDraining ? 'draining' : 'up',
      running: [...busy.values()].filter(({ host }) => host === name).length,
      concurrency: offer.concurrency,
      agents: Object.keys(offer.agents),
      version: offer.version,
    }));
}

export async function drain(
  services: Uses<'clock' | 'engine' | 'hosts'>,
  params: Input<'drain'>,
  call: Call,
): Promise<HostView> {
  const { engine, hosts } = services;
  const { fleet } = engine;
  const name = hosts.named(params.host);
  await engine.submit({ type: 'host', host: name, news: { kind: 'drain', isDraining: params.draining } });
  const isIdle = (): boolean => fleet.owedJobs().every(({ host, job }) => host !== name || job.kind === 'release');
  if (params.wait) await until(services, call, () => isIdle() || fleet.hosts.get(name)?.isGone === true);
  return required(
    hostViews(fleet).find((host) => host.name === name),
    `the host ${name}`,
  );
}

/** The settings, with the agents that only other hosts have. */
export function withFleetAgents({ engine }: Uses<'engine'>, config: Config): Config {
  const theirs = [...engine.fleet.hosts.values()].flatMap(({ offer }) =>
    Object.entries(offer.agents).map(([name, kind]) => [name, { kind: kind as AgentKind, command: [name], env: {} }]),
  );
  return theirs.length > 0 ? { ...config, agents: { ...Object.fromEntries(theirs), ...config.agents } } : config;
}
