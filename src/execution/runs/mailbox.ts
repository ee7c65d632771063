import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../../platform/system/files.ts';
import { Keeper } from './keeper.ts';

/**
 * Delivers messages to a running agent. A message is a file that holds one JSON string, and the agent's hook
 * renames it from `.unread` to `.read`. Unlike a pipe, this survives a restart of the daemon.
 */
export class Mailbox {
  constructor(private readonly dir: string) {}

  /** Posting the same name again does nothing. Messages are read in the order of their names. */
  post(name: string, text: string): void {
    const unread = this.fileOf(name, 'unread');
    if (!existsSync(unread) && !this.isRead(name)) writeJson(unread, text);
  }

  /** Returns the unread messages and marks them as read, for an agent whose hooks call the daemon. */
  takeUnread(): string[] {
    if (!existsSync(this.dir)) return [];
    const names = readdirSync(this.dir).filter((name) => name.endsWith('.unread'));
    return names.sort().map((name) => {
      const text = readJson<string>(join(this.dir, name)) ?? '';
      renameSync(join(this.dir, name), join(this.dir, name.replace(/unread$/, 'read')));
      return text;
    });
  }

  isRead(name: string): boolean {
    return existsSync(this.fileOf(name, 'read'));
  }

  private fileOf(name: string, state: 'read' | 'unread'): string {
    return join(this.dir, `mail-${name.padStart(6, '0')}.${state}`);
  }
}

/** A separate folder, because the agent must write to it. Runs started by release 0.1 do not have it. */
export function mailboxOf(runDir: string): string {
  const dir = join(runDir, 'mail');
  return existsSync(dir) || !Keeper.hasStarted(runDir) ? dir : runDir;
}
