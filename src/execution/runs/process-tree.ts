import type { Stats } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { processSnapshot } from './process-snapshot.ts';
import type { ProcessEntry } from './process-table.ts';

const KILL_TIMEOUT_MS = 5_000;

/** How a run's processes are told from all others. */
export interface RunMarker {
  marker: string;
  /** Seconds from boot to the run's start. No older process can belong to it. */
  born: number;
}

type Identity = Pick<ProcessEntry, 'pid' | 'start'>;

/** Every process that a run has started: by its mark, by its process group, by descent, or by having been seen. */
export class ProcessTree {
  /** The keeper's process group. Set only once the keeper has been seen alive, since an old pid may be reused. */
  group: number | null = null;
  /** The start of each process that has been seen, by pid. */
  private known: Map<number, string>;

  /** Processes started before `bornSince` are never members. `knownMembers` are known to be members. */
  constructor(
    private readonly bornSince: number,
    private readonly isMarked: (entry: ProcessEntry) => boolean,
    knownMembers: Identity[] = [],
  ) {
    this.known = startsOf(knownMembers);
  }

  /** The badge of a confined run also finds a process that has detached and cleared its environment. */
  static of({ marker, born }: RunMarker, badge?: Stats): ProcessTree {
    const isInside = (entry: ProcessEntry): boolean =>
      badge !== undefined && entry.badge()?.ino === badge.ino && entry.badge()?.dev === badge.dev;
    return new ProcessTree(born - 1, (entry) => entry.markers().includes(marker) || isInside(entry));
  }

  /** Of these members, the one that the keeper was asked to run. */
  commandAmong(members: ProcessEntry[], parent = this.group): ProcessEntry | undefined {
    // Orphans become children of a sandbox's first process, and the command is older than they are.
    const [child] = members.filter((member) => member.parent === parent).sort((a, b) => a.born - b.born);
    return (child?.isWrapper && this.commandAmong(members, child.pid)) || child;
  }

  async members(): Promise<ProcessEntry[]> {
    // Exclude the daemon itself, which a worker's `heeler done` may have started.
    const young = (await processSnapshot()).filter(
      (entry) => entry.born >= this.bornSince && entry.pid !== process.pid && entry.pid !== process.ppid,
    );
    const members = new Set(
      young.filter(
        (entry) => entry.group === this.group || this.known.get(entry.pid) === entry.start || this.isMarked(entry),
      ),
    );
    for (const member of members) for (const entry of young) if (entry.parent === member.pid) members.add(entry);
    this.known = startsOf([...members]);
    return [...members];
  }

  /** Kills repeatedly until none is left, since a process may fork meanwhile. Returns those that survived. */
  async kill(): Promise<number[]> {
    const deadline = performance.now() + KILL_TIMEOUT_MS;
    for (let pause = 1; ; pause = Math.min(pause * 2, 100)) {
      const pids = (await this.members()).map((member) => member.pid);
      if (pids.length === 0 || performance.now() > deadline) return pids;
      for (const pid of pids) send(pid, 'SIGKILL');
      await sleep(pause);
    }
  }
}

function startsOf(processes: Identity[]): Map<number, string> {
  return new Map(processes.map(({ pid, start }) => [pid, start]));
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // The process has ended, or may not be signalled. The next reading of the table shows which.
  }
}
