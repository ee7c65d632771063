import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../system/files.ts';

/**
 * The way to speak to a running agent. A letter is a file in the run's directory that holds one JSON string; the
 * agent's side renames it from `.unread` to `.read`. It needs no pipe, so it outlasts the daemon.
 */
export class Mailbox {
  constructor(private readonly dir: string) {}

  /** Posting a letter again does nothing. Letters are read in the order of their names. */
  post(name: string, text: string): void {
    const unread = this.fileOf(name, 'unread');
    if (!existsSync(unread) && !this.isRead(name)) writeJson(unread, text);
  }

  isRead(name: string): boolean {
    return existsSync(this.fileOf(name, 'read'));
  }

  private fileOf(name: string, state: 'read' | 'unread'): string {
    return join(this.dir, `mail-${name.padStart(6, '0')}.${state}`);
  }
}
