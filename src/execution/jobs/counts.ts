import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../core/gate/trial.ts';
import { type Check, keyOf } from '../../core/task/checks.ts';
import { digest, readJson, writeJson } from '../../platform/system/files.ts';
import type { JobContext } from './context.ts';

// How many tests a check ran is remembered by tree. Work that is merged is the next task's base, which then needs no run.

export async function rememberCounts(context: JobContext, commit: string, runs: Run[]): Promise<void> {
  const counted = runs.filter(({ tests, isNarrowed, status }) => tests?.ran && !isNarrowed && status === 'passed');
  for (const run of counted) {
    writeJson(await fileOf(context, commit, run), run);
    writeJson(markOf(context, run), true);
  }
}

/** Whether the check has given a count on any commit of this repository. */
export function hasCounted(context: JobContext, check: Pick<Run, 'run' | 'dir'>): boolean {
  return existsSync(markOf(context, check));
}

function markOf({ resources, task }: JobContext, check: Pick<Run, 'run' | 'dir'>): string {
  return join(resources.home.cache, `counts-${digest(`${task.spec.gitDir} ${keyOf(check)}`).slice(0, 32)}`);
}

export async function rememberedCount(context: JobContext, commit: string, check: Check): Promise<Run | undefined> {
  const run = readJson<Run>(await fileOf(context, commit, check));
  return run && run.at > context.task.retriedAt ? run : undefined;
}

async function fileOf(context: JobContext, commit: string, check: Pick<Run, 'run' | 'dir'>): Promise<string> {
  const { gate } = context.task;
  const [tree] = await context.repository.resolve([`${commit}^{tree}`]);
  const key = JSON.stringify([tree, keyOf(check), gate.setup, gate.copy, gate.environment]);
  return join(context.resources.home.cache, `count-${digest(key).slice(0, 32)}.json`);
}
