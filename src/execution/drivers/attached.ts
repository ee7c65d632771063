import type { Death } from '../../core/death.ts';
import type { AgentResult } from '../../core/jobs.ts';
import type { JobContext } from '../jobs/context.ts';
import { isStillRunning } from '../runs/process-table.ts';
import type { TaskLine } from './driver.ts';
import { SessionMonitor } from './session-monitor.ts';

/** Watches an agent that heeler did not start, until it claims to have finished or dies. It signals no process. */
export function watchAttached(context: JobContext, line: TaskLine): Promise<AgentResult> {
  // An agent that waits for its person is not stalled.
  const monitor = new SessionMonitor(context, line, (session) => session?.idle === true);
  return monitor.until(async (hasClaimed) => {
    if (hasClaimed) return monitor.catchUpWithClaim().then(() => monitor.result(null));
    const death = await deathOf(context, monitor);
    if (!death || (await monitor.hasClaimed())) return null;
    if (monitor.session && !death.blameless)
      await context.resources.sessions.edit(monitor.session.id, async (dead) =>
        Object.assign(dead, { isWrittenOff: true }),
      );
    return monitor.result(death);
  });
}

async function deathOf(context: JobContext, monitor: SessionMonitor): Promise<Death | null> {
  const { session, vitals } = monitor;
  if (context.abort.aborted) return { cause: 'process_gone', evidence: 'heeler stopped watching it', blameless: true };
  const gone = (evidence: string): Death => session?.seen.trouble ?? { cause: 'process_gone', evidence };
  if (session?.hasEnded) return gone('its session ended without `heeler done`');
  if (session?.process && !(await isStillRunning(session.process))) return gone('its process has gone');
  if (!session && vitals.lastOutput !== null) return gone('its session went on to another task');
  return session?.idle ? null : monitor.overdue();
}
