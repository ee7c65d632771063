import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Occasion } from '../../core/delivery/schedule.ts';
import { readJson, writeJson } from '../../platform/system/files.ts';
import { type Home, PRIVATE_DIRECTORY } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';

const TAG = /\[heeler ([0-9a-f]{8})\]\s*$/;

/** A scheduled run that tells an orchestrator of notices. Its record is deleted when it is no longer wanted. */
export interface Wake {
  id: string;
  /** Tells one bot and chat from another. */
  receiver: string;
  occasion: Occasion;
  notices: number[];
  /**
   * A `draft` has yet to be scheduled with these notices. A `replaced` wake has been withdrawn for a later one, but
   * in a group chat cokacdir may have it in line already.
   */
  state: 'draft' | 'scheduled' | 'replaced' | 'started';
}

/** The last line of the wake's prompt. */
export function tagOf({ id }: Wake): string {
  return `[heeler ${id}]`;
}

/** Null for any prompt that is not a wake's. */
export function wakeIdIn(prompt: string | undefined): string | null {
  return TAG.exec(prompt ?? '')?.[1] ?? null;
}

export class Wakes {
  private readonly dir: string;

  constructor(home: Home) {
    this.dir = join(home.root, 'wakes');
  }

  /** One change at a time, since each reads and writes several records. */
  change<Result>(work: () => Promise<Result>): Promise<Result> {
    return exclusively(this.dir, work);
  }

  /**
   * Whether a wake that has started may go on. If so, the others need not tell of its notices. A replaced one goes
   * on too, or in a busy group each wake would lose its place in line to the next.
   */
  admit(id: string, isOpen: (notice: number) => boolean): boolean {
    const wake = readJson<Wake>(this.fileOf(id));
    if (!wake || wake.state === 'draft' || !wake.notices.some(isOpen)) return false;
    this.save({ ...wake, state: 'started' });
    for (const other of this.of(wake.receiver)) {
      const notices = other.notices.filter((seq) => !wake.notices.includes(seq));
      if (other.state === 'started' || notices.length === other.notices.length) continue;
      if (other.state === 'replaced') this.forget(other);
      else this.save({ ...other, notices, state: 'draft' });
    }
    return true;
  }

  of(receiver: string): Wake[] {
    const files = existsSync(this.dir) ? readdirSync(this.dir).filter((name) => name.endsWith('.json')) : [];
    return files
      .flatMap((name) => readJson<Wake>(join(this.dir, name)) ?? [])
      .filter((wake) => wake.receiver === receiver);
  }

  save(wake: Wake): void {
    mkdirSync(this.dir, PRIVATE_DIRECTORY);
    writeJson(this.fileOf(wake.id), wake);
  }

  forget({ id }: Wake): void {
    rmSync(this.fileOf(id), { force: true });
  }

  private fileOf(id: string): string {
    return join(this.dir, `${id}.json`);
  }
}
