import type { Environments, Uses } from '../../app/operations/services.ts';
import { messageOf } from '../../core/errors.ts';
import { needOf } from '../../core/hosts/host.ts';
import type { Task } from '../../core/task/task.ts';
import { agentCommand, resolveAgent } from '../../execution/agents/resolve.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import type { LocalHost } from './local-host.ts';

/** How long a result is cached. A remote is checked less often than the local disk. */
const STALE_MS = { local: 2_000, remote: 15_000 };

interface Finding {
  fault: string | null;
  at: number;
}

/** Finds out which tasks this host can work on: it must reach their remote, and have their agents. */
export class Abilities {
  private readonly remotes = new Map<string, Finding>();
  private readonly checking = new Set<string>();
  private readonly agents = new Map<string, Finding>();

  constructor(
    private readonly services: Environments & Uses<'engine'>,
    private readonly local: LocalHost,
  ) {}

  /** Why this host cannot run the task, null if it can, and undefined while the remote is being checked. */
  faultOf(task: Task, agent: string): string | null | undefined {
    if (task.spec.home === this.local.name) return this.localFault(task, agent);
    const key = `${task.spec.remote} ${task.spec.target}`;
    const reach = this.remotes.get(key);
    const fault = reach && (reach.fault ?? this.localFault(task, agent));
    // Fetch again after a fault, since a newly pushed heeler.toml may fix it.
    const isStale = !reach || (fault !== null && isOlder(reach, STALE_MS.remote));
    if (isStale && !this.checking.has(key)) void this.checkRemote(key, task);
    return fault;
  }

  private async checkRemote(key: string, { spec }: Task): Promise<void> {
    this.checking.add(key);
    const fault = await this.local.clones.refresh(`${spec.remote}`, `${spec.target}`).then(
      () => null,
      (error) => maskShapes(messageOf(error)),
    );
    this.remotes.set(key, { fault, at: performance.now() });
    this.agents.clear();
    this.checking.delete(key);
    this.services.engine.tick();
  }

  private localFault(task: Task, agent: string): string | null {
    const key = `${needOf(task)}\n${agent}`;
    const known = this.agents.get(key);
    if (known && !isOlder(known, STALE_MS.local)) return known.fault;
    const fault = this.examine(task, agent);
    this.agents.set(key, { fault, at: performance.now() });
    return fault;
  }

  private examine(task: Task, worker: string): string | null {
    const { settings, vault, home, engine } = this.services;
    const { spec, gate } = this.local.localise(task);
    const config = settings.current(spec.repo);
    const env = vault.environment(task.id) ?? this.local.environment();
    for (const name of [worker, gate.reviewer ?? []].flat()) {
      if (!Object.hasOwn(config.agents, name)) return `it has no agent ${name}`;
      const agent = resolveAgent(config, name, env);
      if (!agentCommand(agent, [spec.repo, home.root])) return `${agent.program} is not installed`;
    }
    const team = spec.team ?? '';
    const lacksInstructions =
      engine.context().rules(task.spec).teams[team]?.instructions && !config.teams[team]?.instructions;
    return lacksInstructions ? `it has no instructions for the team ${team}` : null;
  }
}

function isOlder({ at }: Finding, ms: number): boolean {
  return performance.now() - at > ms;
}
