import type { ChangedFile, Live } from '../../contract/views.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import type { Task } from '../../core/task/task.ts';
import type { Draft } from './draft.ts';

// What the operations need of the parts that plug into the daemon. They import none of those parts.

/** The machines that share the tasks: this one alone, or several. */
export interface Hosts {
  /** The name of this one. A single machine has none, and nor do its tasks. */
  readonly host: string | undefined;
  /** Checks a host's name, or gives this one's. */
  named(name: string | undefined): string;
  /** Takes in all that any host has answered so far. With `retryUntil`, it waits for a database that is away. */
  catchUp(retryUntil: AbortSignal | null): Promise<void>;
  /** Undefined if that host is gone, or has not answered in time. */
  ask<Name extends keyof Questions>(
    host: string | undefined,
    name: Name,
    params: Questions[Name]['params'],
    timeoutMs: number,
  ): Promise<Questions[Name]['answer'] | undefined>;
  /** The task with this host's paths, and with the newest of its work that can be had here. */
  bringHere(task: Task): Promise<Task>;
  /** Whether someone has pushed to the task's branch since its work was saved. */
  hasMovedOn(task: Task): Promise<boolean>;
  /** Says where new tasks may go. Returns what the user should know. */
  place(repo: string, drafts: Draft[], known: Task[]): Promise<string[]>;
}

/** What one host may ask another, because only that one can see it. None of them changes anything. */
export interface Questions {
  there: { params: undefined; answer: boolean };
  diff: { params: { id: string; stat?: boolean; paths?: string[] }; answer: string };
  diffFiles: { params: { id: string }; answer: ChangedFile[] };
  gate: { params: { id: string; goals?: string[] }; answer: GateConfig };
  live: { params: { id: string }; answer: Live | null };
  signs: { params: object; answer: [task: string, sign: Sign][] };
}

/** What a running agent last did, and how long ago the watchdog saw any sign of life. */
export interface Sign {
  doing: string;
  silentMs: number;
}

export interface Channels {
  /** Has each channel look again at what it should send. */
  wake(): void;
  /** Sends a trial message on each. */
  trial(): Promise<{ name: string; fault: string | null }[]>;
}

export interface HttpServer {
  /** Starts it, unless it is running. */
  address(): Promise<HttpAddress>;
}

export interface HttpAddress {
  port: number;
  /** Opens the hook, and nothing else: it is written into agents' settings. */
  token: string;
  /** It never expires and it only reads totals, so it can stand in a scraper's settings. */
  metricsToken: string;
}
