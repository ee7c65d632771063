import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writeJson } from '../../platform/system/files.ts';
import { Keeper } from './keeper.ts';

/**
 * The way to speak to a running agent. A letter is a file that holds one JSON string; the
 * agent's side renames it from `.unread` to `.read`. It needs no pipe, so it outlasts the daemon.
 */
export class Mailbox {
  constructor(private readonly dir: string) {}

  /** Posting a letter again does nothing. Letters are read in the order of their names. */
  post(name: string, text: string): void {
    const unread = this.fileOf(name, 'unread');
    if (!existsSync(unread) && !this.isRead(name)) writeJson(unread, text);
  }

  /** For an agent whose hooks reach the daemon: the daemon reads the letters out to it. */
  takeUnread(): string[] {
    const names = existsSync(this.dir)
      ? readdirSync(this.dir)
          .filter((name) => name.endsWith('.unread'))
          .sort()
      : [];
    return names.map((name) => {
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

/** Apart from the keeper's files, because the agent must write here. A run that release 0.1 started has no such folder. */
export function mailboxOf(runDir: string): string {
  const dir = join(runDir, 'mail');
  return existsSync(dir) || !Keeper.hasStarted(runDir) ? dir : runDir;
}
