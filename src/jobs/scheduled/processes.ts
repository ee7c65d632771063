import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentProcess } from '../../attach/sessions.ts';
import { Family, send } from '../../runs/family.ts';
import { isStillRunning, listProcesses, type ProcessEntry } from '../../runs/process-table.ts';

const POLITE_WAIT_MS = 3_000;
const LOOK_MS = 20;

/** A Claude Code that has no keeper: itself, its descendants, and those that detached with its session's id. */
class SessionFamily extends Family {
  private readonly seen: Set<string>;

  constructor(
    private readonly session: string,
    private readonly agent: AgentProcess,
  ) {
    super({ marker: session, born: 0 });
    this.seen = new Set([identity(agent)]);
  }

  override async members(): Promise<ProcessEntry[]> {
    // A chat may go on in one session, and what its earlier turns started is not this run's.
    const young = (await listProcesses()).filter(
      ({ pid, born }) => born >= (this.agent.born ?? 0) && pid !== process.pid && pid !== process.ppid,
    );
    const marks = [`CLAUDE_CODE_SESSION_ID=${this.session}`, `CLAUDE_PID=${this.agent.pid}`];
    const members = new Set(
      young.filter((entry) => this.seen.has(identity(entry)) || marks.every((mark) => entry.hasInEnvironment(mark))),
    );
    for (const member of members) for (const entry of young) if (entry.parent === member.pid) members.add(entry);
    for (const member of members) this.seen.add(identity(member));
    return [...members];
  }
}

function identity({ pid, start }: AgentProcess): string {
  return `${pid} ${start}`;
}

/** Asks the agent to stop, then kills all that is left of it. Returns the processes that would not go. */
export async function endAgent(session: string, agent: AgentProcess): Promise<number[]> {
  const family = new SessionFamily(session, agent);
  // While it lives, its descendants can still be traced to it.
  await family.members();
  if (await isStillRunning(agent)) send(agent.pid, 'SIGTERM');
  const deadline = performance.now() + POLITE_WAIT_MS;
  while (performance.now() < deadline && (await isStillRunning(agent))) await sleep(LOOK_MS);
  return family.kill();
}
