import { walk } from '../../platform/system/walk.ts';
import type { ProcessTree } from './process-tree.ts';

/** CPU use below this counts as idle. */
const REAL_CPU = { share: 0.05, ms: 30 };
/** A stall must be acted on within a second, so a huge tree is only partly searched. */
const SEARCH_MS = 600;

/** Tells whether an agent's descendants have used CPU. The agent's own use does not count. */
export class CpuProbe {
  private last = { at: 0, ms: 0 };

  constructor(private readonly processTree: ProcessTree) {}

  get sampledAt(): number {
    return this.last.at;
  }

  /** Compares with the sample before, which counts only if it was taken after `since`. */
  async wasBusy(now: number, since: number): Promise<boolean> {
    const before = this.last;
    this.last = { ...before, at: now };
    const keeper = this.processTree.group;
    const members = (await this.processTree.members()).filter(({ pid }) => pid !== keeper);
    const agent = this.processTree.commandAmong(members);
    const ms = members.reduce((sum, member) => sum + member.childCpuMs + (member === agent ? 0 : member.cpuMs), 0);
    this.last = { at: now, ms };
    return before.at >= since && ms - before.ms >= Math.max(REAL_CPU.ms, (now - before.at) * REAL_CPU.share);
  }
}

/** When anything in the directory last changed, by the wall clock. */
export async function newestChange(dir: string): Promise<number> {
  const deadline = performance.now() + SEARCH_MS;
  let newest = 0;
  for await (const { changedAt } of walk(dir, /^(\.git|node_modules)$/)) {
    newest = Math.max(newest, changedAt);
    if (performance.now() > deadline) break;
  }
  return newest;
}
