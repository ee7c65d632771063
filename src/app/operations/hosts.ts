import { BadInput } from '../../core/errors.ts';
import type { Fleet } from '../../core/fleet.ts';
import type { AgentKind } from '../../platform/config/agent-kinds.ts';
import type { Config } from '../../platform/config/schema.ts';
import { named } from '../../platform/config/validate.ts';
import type { Call, Daemon } from './call.ts';
import { until } from './wait.ts';

export interface HostView {
  name: string;
  state: 'up' | 'draining' | 'gone';
  /** The tasks that hold one of its slots, and how many slots it has. */
  running: number;
  concurrency: number;
  agents: string[];
  version: string;
}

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

/** A draining host takes no new attempts. With `wait`, this returns when it has finished all that it had begun. */
export async function drain(
  daemon: Daemon,
  params: { host?: string; isDraining: boolean; wait?: boolean },
  call: Call,
): Promise<HostView> {
  const { engine, cluster, home } = daemon;
  if (!cluster)
    throw new BadInput(
      `this is a single machine: ${home.config} sets no database. \`heeler pause\` holds new attempts`,
    );
  const { fleet } = engine;
  const { name } = named(Object.fromEntries(fleet.hosts), params.host ?? cluster.host, 'host');
  await engine.submit({ type: 'host', host: name, news: { kind: 'drain', isDraining: params.isDraining } });
  const isIdle = (): boolean => fleet.owedJobs().every(({ host, job }) => host !== name || job.kind === 'release');
  if (params.wait) await until(daemon, call, () => isIdle() || fleet.hosts.get(name)?.isGone === true);
  return hostViews(fleet).find((host) => host.name === name) as HostView;
}

/** The settings, with the agents that only other hosts have. */
export function withFleetAgents({ engine }: Daemon, config: Config): Config {
  const theirs = [...engine.fleet.hosts.values()].flatMap(({ offer }) =>
    Object.entries(offer.agents).map(([name, kind]) => [name, { kind: kind as AgentKind, command: [name], env: {} }]),
  );
  return theirs.length > 0 ? { ...config, agents: { ...Object.fromEntries(theirs), ...config.agents } } : config;
}
