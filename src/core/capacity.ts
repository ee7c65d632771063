import type { Fleet } from './fleet.ts';
import type { Context } from './rules.ts';
import { slotOf } from './task/phase.ts';
import { isRecovery } from './task/start.ts';
import type { Task } from './task/task.ts';

type Lane = [name: string, limit: number | undefined];

/** Counts the slots in use against every limit on how many tasks may run at once. Teams' and agents' span all hosts. */
export class Capacity {
  private total = 0;
  private readonly used = new Map<string, number>();

  constructor(
    fleet: Fleet,
    private readonly context: Context,
  ) {
    for (const task of fleet.busy.values()) this.take(task);
  }

  isFull(): boolean {
    return this.total >= this.context.concurrency;
  }

  admits(task: Task, agent: string): boolean {
    return !this.isFull() && this.fullLane(task, agent) === undefined;
  }

  /** The first limit, other than the fleet's own, that keeps the task out: `team web`, for one. */
  fullLane(task: Task, agent: string): string | undefined {
    const isFull = ([name, limit]: Lane): boolean => (this.used.get(name) ?? 0) >= (limit ?? Infinity);
    return this.lanes(task, this.context.host, agent, isRecovery(task)).find(isFull)?.[0];
  }

  take(task: Task): void {
    if (task.host === this.context.host) this.total += 1;
    for (const [name] of this.lanes(task, task.host, slotOf(task)?.agent ?? null, slotOf(task)?.recovering ?? false)) {
      this.used.set(name, (this.used.get(name) ?? 0) + 1);
    }
  }

  private lanes({ spec }: Task, host: string | undefined, agent: string | null, recovering: boolean): Lane[] {
    const rules = this.context.rules(spec);
    const agentLimit = agent === null ? undefined : rules.agents[agent]?.concurrency;
    const teamLimit = spec.team === null ? undefined : rules.teams[spec.team]?.concurrency;
    const lanes: Lane[] = [];
    if (agent !== null) lanes.push([`agent ${agent}`, agentLimit]);
    if (spec.team !== null) lanes.push([`team ${spec.team}`, teamLimit]);
    if (recovering) lanes.push([`recoveries ${host}`, rules.watchdog.max_recoveries]);
    // Outside git nothing keeps two agents' edits apart, so sharing has to be asked for.
    if (spec.gitDir === null) lanes.push([`directory ${spec.home} ${spec.sharedDir}`, teamLimit ?? agentLimit ?? 1]);
    return lanes;
  }
}
