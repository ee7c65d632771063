import type { IssueTrouble, IssueWatch } from './forge/issue.ts';
import type { HostNews } from './hosts/host.ts';
import type { NoteResult, Progress, QueueResult, TaskResult } from './jobs.ts';
import type { GateConfig } from './task/checks.ts';
import type { Leftovers } from './task/leftovers.ts';
import type { Opener, Payer, Spec } from './task/task.ts';

export interface NewTask {
  id: string;
  spec: Spec;
  gate: GateConfig;
  payer: Payer | null;
  after: string[];
  owners: string[];
}

/** A team's word, left as a file, that it has finished or cannot. */
export interface Marker {
  task: string;
  /** The id as the file's name has it, and the attempt that it names. */
  name: string;
  attempt: number | null;
  blocked: boolean;
  text: string;
  writtenAt: number;
  /** It was there long before heeler, so no check can say anything of its work. */
  isBacklog: boolean;
  /** Of a task that is new to heeler: how often another gate has failed it, and what keeps it from being checked. */
  failures?: number;
  fault?: string;
  /** The path of its team's report. */
  report?: string;
}

export type Action =
  | { kind: 'cancel' }
  | { kind: 'retry'; gate: GateConfig; payer: Payer | null; note: string | null; agent?: string }
  | { kind: 'check'; gate: GateConfig }
  /** `gate` is given for a task whose worktree has gone. It is checked again afterwards. */
  | { kind: 'open'; by: Opener; gate: GateConfig | null }
  | { kind: 'close'; pid: number }
  | { kind: 'accept' }
  | { kind: 'merge'; gate: GateConfig }
  | { kind: 'tell'; text: string }
  /** From the worker itself. `attempt` keeps a late claim from touching a newer attempt. */
  | { kind: 'claim'; attempt: number | null; blocked: boolean; text: string };

export interface Order {
  task: string;
  action: Action;
}

export type Event =
  | { type: 'add'; tasks: NewTask[] }
  /** All of them or none. */
  | { type: 'act'; orders: Order[]; request: string; owners?: string[]; revision?: string }
  | { type: 'cancel_plan'; tasks: string[]; request: string }
  | { type: 'markers'; markers: Marker[]; unknown: NewTask[] }
  | { type: 'backlog'; count: number; dir: string }
  | { type: 'ack'; notices: number[] }
  /** A null agent stands for all of them. */
  | { type: 'pause'; agent: string | null }
  /** `payers` is who pays for each task in the environment that the resuming renewed. */
  | { type: 'resume'; agent: string | null; payers: Record<string, Payer | null> }
  /** Time has passed or something has changed: start what can start. */
  | { type: 'tick' }
  | { type: 'host'; host: string; news: HostNews }
  /** Look for tasks that no host can take. It reads them all, so it is no part of a tick. */
  | { type: 'survey' }
  /** Gives up this host's workspaces that have been idle since that time or earlier. */
  | { type: 'evict'; idleSince: number }
  /** A line for the task's history. */
  | { type: 'remark'; task: string; text: string }
  | { type: 'leftovers'; task: string; leftovers: Leftovers }
  /** A null watch ends it. */
  | { type: 'watch_issues'; repository: string; watch: IssueWatch | null }
  | { type: 'issue_troubles'; repository: string; troubles: IssueTrouble[] }
  | { type: 'note_result'; job: string; result: NoteResult }
  | { type: 'progress'; task: string; job: string; progress: Progress }
  | { type: 'task_result'; task: string; job: string; result: TaskResult }
  | { type: 'queue_result'; queue: string; job: string; result: QueueResult };

/** The tasks, possibly settled, that must be at hand with their parents when the event is decided. */
export function tasksNamedBy(event: Event): string[] {
  if (event.type === 'markers') return event.markers.map((marker) => marker.task);
  if (event.type === 'act') return event.orders.map((order) => order.task);
  if (event.type === 'cancel_plan') return event.tasks;
  if (event.type === 'remark' || event.type === 'leftovers') return [event.task];
  if (event.type === 'queue_result' && event.result.kind === 'advanced') return event.result.tasks ?? [];
  return event.type === 'add' ? event.tasks.flatMap((task) => task.after) : [];
}
