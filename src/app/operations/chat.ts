import { Refusal } from '../../core/errors.ts';
import { hasEnded } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { isStartedByCokacdir } from '../../execution/sessions/launcher.ts';
import type { Call } from './call.ts';
import type { Uses } from './services.ts';

/** A session that cokacdir started holds its chat until it ends, and a team's run may need that chat to start. */
export async function refuseToHoldChat(
  { settings }: Uses<'settings'>,
  call: Call,
  tasks: Iterable<Task>,
): Promise<void> {
  const needsChat = (task: Task): boolean =>
    !hasEnded(task) && settings.current(task.spec.repo).agents[task.spec.agent]?.kind === 'cokacdir';
  const task = [...tasks].find(needsChat);
  if (task && (await isStartedByCokacdir(call.env)))
    throw new Refusal(
      `${task.id} is under way, and waiting here would hold the chat that it may need. End your turn; a notice will tell of it`,
    );
}
