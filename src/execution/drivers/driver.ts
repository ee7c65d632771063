import type { AgentResult, Progress } from '../../core/jobs.ts';
import { timeoutOf } from '../../core/task/limits.ts';
import type { Task } from '../../core/task/task.ts';
import type { Limits } from '../../core/watchdog/deadlines.ts';
import type { Observation } from '../../core/watchdog/observation.ts';
import type { Adapter } from '../agents/adapter.ts';
import type { Agent } from '../agents/resolve.ts';
import type { JobContext } from '../jobs/context.ts';

/** Runs and watches one attempt. After a daemon crash it is called again with the same context, and resumes. */
export type Driver = (context: JobContext, line: TaskLine, assignment: Assignment) => Promise<AgentResult>;

/** An attached task uses the `attached` driver. Other tasks use the one that their agent's adapter names. */
export type Drivers = Record<Adapter['driver'] | 'attached', Driver>;

export interface Assignment {
  agent: Agent;
  workspace: string;
  prompt(): Promise<string>;
}

/** Lets a running job read its task, and report to it. */
export interface TaskLine {
  latest(): Task;
  /** Calls the listener when the task has changed. Returns the function that ends the listening. */
  onChange(listener: () => void): () => void;
  report(progress: Progress): Promise<unknown>;
}

export function limitsOf({ config, task }: JobContext, { adapter, env }: Agent): Limits {
  const { grace, stall_after = adapter.stallAfter, tool_timeout } = config.watchdog;
  return {
    silence: { grace, stallAfter: stall_after, toolTimeout: tool_timeout },
    timeout: timeoutOf(config, task) - task.tally.ms,
    backgroundWait: adapter.backgroundWait?.(env),
  };
}

export function summaryOf({ result, lastSaid, stdout }: Observation): string {
  return (result?.text || lastSaid || stdout).trim();
}
