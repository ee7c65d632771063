import type { Death } from '../../core/death.ts';
import type { Payer } from '../../core/task/task.ts';
import type { Observation } from '../../core/watchdog/observation.ts';
import type { Permissions } from '../../platform/config/schema.ts';
import type { Environment } from '../../platform/system/home.ts';
import type { OutputReader } from '../runs/output.ts';
import type { AgentFolder } from '../sandbox/agent-folder.ts';
import type { Meter } from './cost/meter.ts';

export interface LaunchRequest {
  /** The program's path, with any arguments from the agent's `command`. */
  command: string[];
  /** A private directory that exists as long as the run. The run can read it but not write to it. */
  runDir: string;
  mailbox: string;
  workspace: string;
  env: Environment;
  model: string | null;
  /** Under confinement this is "shell", since sandboxes do not nest. */
  permissions: Permissions;
  /** The folders beside its workspace that it may edit. */
  writable: string[];
  /** Cache folders that the agent's own sandbox must also leave writable. */
  caches: string[];
  /** Command lines, and programs with any arguments, that it may run under "workspace" permissions. */
  allowed: { commands: string[]; programs: string[] };
  /** The conversation to go on with. */
  resume: string | null;
  /** Instructions for working under heeler, passed separately from the prompt if the agent supports that. */
  houseRules: string;
  budgetUsd: number | null;
  wantsVerdict: boolean;
  /** How long it may take to show a first sign of life, in milliseconds. */
  grace: number;
}

/** All that is particular to one agent program. The prompt always arrives on standard input. */
export interface Adapter {
  /** The program on PATH; null if the configuration must name one. */
  program: string | null;
  /** Earlier versions are refused. */
  leastVersion?: string;
  /** It may say nothing of its cost until its turn ends. */
  mayReportCostLate?: boolean;
  /** It reports tool calls and a result as events, and can resume a conversation. */
  structured: boolean;
  /** The unit in which it reports spending. Tokens are priced by an estimate. */
  meters: 'dollars' | 'tokens' | null;
  /** What starts it and watches it. */
  driver: 'process' | 'cokacdir';
  /** It belongs to a team, and works in that team's own directory. */
  isBoundToTeam?: boolean;
  /** It reads its mailbox while it runs. Between turns, a warning would come too late to be of use. */
  listens: boolean | 'between_turns';
  /** The default for `stall_after`, in milliseconds: longer if it prints nothing while it thinks. */
  stallAfter: number;
  /** How long its background commands are waited for once it has given its result, in milliseconds. */
  backgroundWait?(env: Environment): number;
  /** Makes the reader of one run. A new daemon's reader is given the run's output again. */
  reader(): OutputReader;
  /** Makes the meter of a run that began at `since`, if its output does not give its tokens as it goes. */
  meter?(env: Environment, since: number, workspace: string): Meter;
  /** For the process driver. */
  commandLine?(request: LaunchRequest): Promise<string[]>;
  /** Its standard input, if that is more than the prompt. */
  input?(prompt: string, houseRules: string): string;
  /** Where it keeps its login, transcripts and settings. */
  folders?(env: Environment): AgentFolder[];
  /** Who would pay for a run in this environment and project, if that can be told beforehand. */
  payer(env: Environment, project?: string): Payer | null;
  /** How to log in, if no login or key is to be found. */
  loginAdvice?(env: Environment, project: string): string | null;
  /** Finds the cause of a death from the exit status or standard error, where the events do not show it. */
  diagnose?(exit: number, seen: Observation, endedAt: number): Death | null;
  /** The agent rounds the reset time of a usage limit down to a multiple of this many milliseconds. */
  resetsRoundedTo?: number;
  /** Removes what the program leaves in a workspace when it is killed. */
  tidy?(workspace: string, gitDir: string | null): void;
  /** A warning for `heeler doctor` about what limits the agent on this machine. */
  advice?(env: Environment, permissions: Permissions): Promise<string | null>;
}
