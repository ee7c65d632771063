import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import type { Resources } from '../../execution/jobs/context.ts';
import { isStillRunning } from '../../execution/runs/process-table.ts';
import { Ingest } from '../../execution/sessions/ingest.ts';
import type { AgentProcess, Session } from '../../execution/sessions/sessions.ts';
import { ownSecretsToMask } from '../../platform/config/secrets.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { log } from '../../platform/system/log.ts';
import { type Mask, maskFor } from '../../platform/system/secrets.ts';
import { endAgent } from './processes.ts';

/** After its claim, a run may still be writing its last message to the chat. */
export const LAST_MESSAGE_MS = 30_000;
const LOOK_MS = 250;

/**
 * Sees a run to its end after its attempt is over, so that the gate need not wait for its last message. The run stays
 * bound to its task until then, and is ended if it hangs, since it would keep its chat busy.
 */
export function letFinish(resources: Resources, task: Task, id: string, mask: Mask): Promise<void> {
  const { sessions, logs, bulletin } = resources;
  const isFinishing = (session: Session | undefined): boolean =>
    session?.task === task.id && session.isFinishing === true;
  const read = (): Promise<Session> =>
    sessions.edit(id, async (session) => {
      if (isFinishing(session)) await new Ingest(resources, session, task, mask).transcript();
      return session;
    });
  return exclusively(`finishing ${id}`, async () => {
    const session = await sessions.find(id);
    if (!session?.process || !isFinishing(session)) return;
    await untilOver(resources, task, session.process, read);
    const survivors = await endAgent(id, session.process);
    if (survivors.length > 0)
      logs.appendOwn(task.id, 'fault', `these processes could not be ended: ${survivors.join(', ')}`);
    await read();
    await sessions.edit(id, async (ended) => isFinishing(ended) && sessions.bind(ended, null));
    // It may have written its report after its marker.
    await bulletin.untilMarkersAreTaken(task.id, 0);
  }).catch((error) => log(`the end of the run of ${task.id} was not followed: ${messageOf(error)}`));
}

/** Waits until the agent has exited or fallen silent, and for `tool_timeout` at most. */
async function untilOver(
  { sessions, settings }: Resources,
  task: Task,
  agent: AgentProcess,
  read: () => Promise<Session>,
): Promise<void> {
  const deadline = performance.now() + settings.current(task.spec.repo).watchdog.tool_timeout;
  let last = { signs: '', at: 0 };
  while ((await isStillRunning(agent)) && performance.now() < deadline) {
    const session = await read();
    const signs = sessions.signsOf(session);
    if (signs !== last.signs || session.seen.open.length > 0) last = { signs, at: performance.now() };
    if (performance.now() - last.at >= LAST_MESSAGE_MS) return;
    await sleep(LOOK_MS);
  }
}

/** Takes up the runs that the last daemon was letting finish. */
export async function resumeFinishingRuns(resources: Resources): Promise<void> {
  const { sessions, database, vault, home, settings } = resources;
  for (const session of await sessions.finishing()) {
    const [task] = await findTasks(database, session.task === null ? [] : [session.task]);
    if (!task) continue;
    const mask = maskFor(vault.environment(task.id) ?? {}, ownSecretsToMask(home, settings.current(null)));
    void letFinish(resources, task, session.id, mask);
  }
}
