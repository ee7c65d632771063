import type { Death } from '../../core/death.ts';
import type { AgentResult } from '../../core/jobs.ts';
import { isStillRunning } from '../runs/process-table.ts';
import type { Scope } from './context.ts';
import type { TaskLine } from './progress-reporter.ts';
import { Attendance } from './session-monitor.ts';

/** Watches an agent that heeler did not start, until it claims to have finished or dies. It signals no process. */
export function attend(scope: Scope, line: TaskLine): Promise<AgentResult> {
  // An agent that waits for its person is not stalled.
  const attendance = new Attendance(scope, line, (session) => session?.idle === true);
  return attendance.until(async (hasClaimed) => {
    if (hasClaimed) return attendance.result(null);
    const death = await deathOf(scope, attendance);
    if (!death) return null;
    if (attendance.session && !death.blameless)
      await scope.resources.sessions.edit(attendance.session.id, async (dead) =>
        Object.assign(dead, { isWrittenOff: true }),
      );
    return attendance.result(death);
  });
}

async function deathOf(scope: Scope, attendance: Attendance): Promise<Death | null> {
  const { session, vitals } = attendance;
  if (scope.abort.aborted) return { cause: 'process_gone', evidence: 'heeler stopped watching it', blameless: true };
  const gone = (evidence: string): Death => session?.seen.trouble ?? { cause: 'process_gone', evidence };
  if (session?.hasEnded) return gone('its session ended without `heeler done`');
  if (session?.process && !(await isStillRunning(session.process))) return gone('its process has gone');
  if (!session && vitals.lastOutput !== null) return gone('its session went on to another task');
  return session?.idle ? null : attendance.overdue();
}
