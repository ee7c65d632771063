import type { HookPayload } from '../../contract/hook.ts';
import { claimOf, jobOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { MARKER_REMINDER, stopReminder } from '../../core/text/attached.ts';
import type { Session } from '../../execution/sessions/sessions.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import type { Uses } from './services.ts';

/** Less than the time for which a hook waits for its answer. */
const MARKER_WAIT_MS = 1_500;

/** What to tell a session that stops without having claimed completion. It is told once. */
export async function claimReminder(
  { bulletin, engine, home, settings }: Uses<'bulletin' | 'engine' | 'home' | 'settings'>,
  session: Session,
  { stop_hook_active, background_tasks }: HookPayload,
): Promise<string[]> {
  const { task: id, isSummoned, isReminded, isFinishing, seen } = session;
  // Without marker files, a scheduled run claims completion by ending.
  const needsClaim = !isSummoned || Layout.of(home, settings.current(null)) !== null;
  if (id === null || !needsClaim || isReminded || isFinishing || stop_hook_active || background_tasks?.length)
    return [];
  await bulletin.untilMarkersAreTaken(id, MARKER_WAIT_MS);
  if (!awaitsClaim(engine.fleet.tasks.get(id))) return [];
  Object.assign(session, { isReminded: true, saidBeforeReminder: seen.lastSaid });
  return [isSummoned ? MARKER_REMINDER : stopReminder(id, seen.activity)];
}

function awaitsClaim(task: Task | undefined): boolean {
  return task !== undefined && jobOf(task)?.kind === 'work' && claimOf(task) === null;
}
