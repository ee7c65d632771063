import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readPart } from '../../../platform/system/files.ts';

/** A rollout's first line names its thread and its parent within this many bytes. */
const HEAD_BYTES = 8 * 1024;
const THREAD = /([\da-f-]{36})\.jsonl$/;
const PARENT = /^[^\n]*?"parent_thread_id":"([^"]+)"/;

/** The file in which Codex records one thread. Each subagent is a thread of its own. */
export interface Rollout {
  path: string;
  thread: string;
  parent?: string;
}

/** Finds the rollouts of a conversation and of its subagents, at any depth. */
export class RolloutFinder {
  private own: string | undefined;
  private readonly threads = new Set<string>();
  private readonly examined = new Set<string>();

  constructor(private readonly sessions: string) {}

  /** Gives each rollout once, and a parent before its subagents. */
  findNew(conversation: string): Rollout[] {
    const found: Rollout[] = [];
    if (!this.own) {
      this.own = findRollout(this.sessions, conversation);
      if (!this.own) return [];
      this.threads.add(conversation);
      found.push({ path: this.own, thread: conversation });
    }
    for (const path of filesFrom(this.sessions, dirname(this.own))) {
      const thread = THREAD.exec(path)?.[1];
      const head = thread && !this.examined.has(path) && headOf(path);
      if (!head) continue;
      this.examined.add(path);
      const parent = PARENT.exec(head)?.[1];
      if (!parent || !this.threads.has(parent)) continue;
      this.threads.add(thread);
      found.push({ path, thread, parent });
    }
    return found;
  }
}

/** The folders are named by date, so the newest are searched first. */
function findRollout(dir: string, thread: string): string | undefined {
  for (const name of readdirSync(dir).sort().reverse()) {
    if (name.endsWith(`${thread}.jsonl`)) return join(dir, name);
    const found = /^\d+$/.test(name) && findRollout(join(dir, name), thread);
    if (found) return found;
  }
  return undefined;
}

/** The files of that day's folder and of later ones, oldest first. */
function filesFrom(dir: string, day: string): string[] {
  return readdirSync(dir)
    .sort()
    .flatMap((name) => {
      const path = join(dir, name);
      if (!/^\d+$/.test(name)) return path;
      return path >= day.slice(0, path.length) ? filesFrom(path, day) : [];
    });
}

/** Null until enough of the first line is written. */
function headOf(path: string): string | null {
  try {
    const head = readPart(path, 0, HEAD_BYTES).toString('latin1');
    return head.length === HEAD_BYTES || head.includes('\n') ? head : null;
  } catch {
    // It may be another conversation's, which must not stop the count of this one.
    return null;
  }
}
