import type { Permissions } from '../config/schema.ts';
import type { Payer } from '../core/task/task.ts';
import type { OutputReader } from '../runs/output.ts';
import type { Environment } from '../system/home.ts';

export interface LaunchRequest {
  /** The program's path, with any arguments from the agent's `command`. */
  command: string[];
  /** A private directory that lasts as long as the run. It is also the run's mailbox. */
  runDir: string;
  env: Environment;
  model: string | null;
  permissions: Permissions;
  /** Command lines, and programs with any arguments, that run outside the sandbox under "workspace" permissions. */
  allowed: { commands: string[]; programs: string[] };
  /** The conversation to go on with. */
  resume: string | null;
  /** How to work under heeler, for an agent that takes such rules apart from its prompt. */
  houseRules: string;
  budgetUsd: number | null;
  wantsVerdict: boolean;
}

/** All that is particular to one agent program. The prompt always arrives on standard input. */
export interface Adapter {
  /** The program on PATH; null if the configuration must name one. */
  program: string | null;
  /** It reports tool calls, a result and a cost as events, and can resume a conversation. */
  structured: boolean;
  /** It reads its mailbox while it runs. */
  listens: boolean;
  /** The default for `stall_after`, in milliseconds: longer if it prints nothing while it thinks. */
  stallAfter: number;
  reader: OutputReader;
  commandLine(request: LaunchRequest): Promise<string[]>;
  /** Who would pay for a run in this environment, if that can be told beforehand. */
  payer(env: Environment): Payer | null;
  /** Removes what the program leaves in a workspace when it is killed. */
  tidy?(workspace: string, gitDir: string | null): void;
  /** What would hold it back on this machine, for `heeler doctor`. */
  advice?(env: Environment, permissions: Permissions): Promise<string | null>;
}
