import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isStillRunning, listProcesses } from '../../execution/runs/process-table.ts';
import { ProcessTree, send } from '../../execution/runs/process-tree.ts';
import type { AgentProcess } from '../../execution/sessions/sessions.ts';

const SIGTERM_WAIT_MS = 3_000;
const LOOK_MS = 20;

/** A Claude Code that has no keeper: itself, its descendants, and those that detached with its session's id. */
function processTreeOf(session: string, agent: AgentProcess): ProcessTree {
  const marks = [`CLAUDE_CODE_SESSION_ID=${session}`, `CLAUDE_PID=${agent.pid}`];
  // A chat may reuse one session, so exclude processes that its earlier turns started.
  return new ProcessTree(agent.born ?? 0, (entry) => marks.every((mark) => entry.hasInEnvironment(mark)), [agent]);
}

/** Sends SIGTERM to the agent, then kills all its processes. Returns those that survived. */
export async function endAgent(session: string, agent: AgentProcess): Promise<number[]> {
  const processTree = processTreeOf(session, agent);
  // Record its descendants now, while they can still be found through their parent.
  await processTree.members();
  if (await isStillRunning(agent)) send(agent.pid, 'SIGTERM');
  const deadline = performance.now() + SIGTERM_WAIT_MS;
  while (performance.now() < deadline && (await isStillRunning(agent))) await sleep(LOOK_MS);
  return processTree.kill();
}

const COKACDIR_PROGRAM = /^(\S*\/)?cokacdir\S*( |$)/;

/** The agents that cokacdir may be running for this user: its children, and whatever was given a file of its. */
export async function possibleRuns(userHome: string): Promise<AgentProcess[]> {
  const processes = (await listProcesses()).map((entry) => ({ ...entry, command: entry.commandLine() }));
  const servers = new Set(processes.filter(({ command }) => COKACDIR_PROGRAM.test(command)).map(({ pid }) => pid));
  const folder = join(userHome, '.cokacdir/');
  return processes
    .filter(({ pid, parent, command }) => !servers.has(pid) && (servers.has(parent) || command.includes(folder)))
    .map(({ pid, start }) => ({ pid, start }));
}
