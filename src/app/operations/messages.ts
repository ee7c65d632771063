import { LIMITS } from '../../contract/limits.ts';
import { BadInput, Refusal } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { type Call, maskOf } from './call.ts';
import type { Environments, Uses } from './services.ts';

/** The message as it may be stored and shown. */
export function message(services: Environments, task: Task, text: string, call: Call): string {
  if (text.trim() === '') throw new BadInput('the message is empty');
  // Claude Code passes no more than 10,000 characters from a hook to its model.
  if (text.length > LIMITS.messageCharacters)
    throw new BadInput('the message is too long: the limit is 8,000 characters');
  return maskOf(services, call, task.id)(text);
}

/** Like `message`, for a person's words. If they hold a secret, the vault keeps them as written, for the agent. */
export function keepMessage(services: Environments & Uses<'hosts'>, task: Task, text: string, call: Call): string {
  const masked = message(services, task, text, call);
  if (masked === text) return text;
  if (task.host !== undefined && task.host !== services.hosts.host)
    throw new Refusal(`the message holds a secret, and secrets do not travel between hosts: send it on ${task.host}`);
  services.vault.keepMessage(task.id, call.key, text);
  return masked;
}
