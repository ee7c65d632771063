import type { Task } from '../../core/task/task.ts';
import type { Vault } from '../../platform/store/vault.ts';
import { MASKED } from '../../platform/system/secrets.ts';
import type { TaskLine } from '../drivers/driver.ts';

/** The task with its messages as the person wrote them. It is for the agent, and must not be stored or shown. */
export function withWrittenMessages(vault: Vault, task: Task): Task {
  if (!task.messages.some(({ text }) => text.includes(MASKED))) return task;
  const written = vault.messages(task.id);
  const messages = task.messages.map((message) => ({
    ...message,
    text: written[message.request ?? ''] ?? message.text,
  }));
  return { ...task, messages };
}

export function lineWithWrittenMessages(vault: Vault, line: TaskLine): TaskLine {
  return { ...line, latest: () => withWrittenMessages(vault, line.latest()) };
}
