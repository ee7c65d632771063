import { cp, mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Refusal } from '../../../core/errors.ts';
import type { TrialResult } from '../../../core/gate/trial.ts';
import type { ResultOf } from '../../../core/jobs.ts';
import type { Lease } from '../../../core/pool/state.ts';
import { noWork, originAt, originOf } from '../../../core/task/task.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { PRIVATE_DIRECTORY } from '../../../platform/system/home.ts';
import { walk } from '../../../platform/system/walk.ts';
import { protectedAmong } from '../../gate/inspect.ts';
import {
  type Checker,
  LISTED_FILES,
  type ReviewCopy,
  type Saved,
  type Workspace,
  type WorkspaceContext,
} from '../workspace.ts';
import { attribute, attributionNotes } from './authorship.ts';

/** A directory outside git. A file's time is all that tells of a change, and a deletion shows only in its directory's. */
export class PlainWorkspace implements Workspace {
  constructor(
    private readonly context: WorkspaceContext,
    readonly dir: string,
  ) {}

  async prepare(): Promise<ResultOf<'prepared'>> {
    const { task, home } = this.context;
    const origin = task.origin ?? originAt(String(await fileWatershed(home)), null);
    return { kind: 'prepared', worktree: null, origin, setupFailure: null };
  }

  async save(inspecting: boolean): Promise<Saved> {
    const { task, isBookkeeping } = this.context;
    const origin = originOf(task);
    const changed: Record<'files' | 'directories', string[]> = { files: [], directories: [] };
    let newest = 0;
    for await (const { path, isDirectory, changedAt } of walk(this.dir, /^node_modules$/)) {
      if (changedAt <= Number(origin.base) || isBookkeeping(path)) continue;
      newest = Math.max(newest, changedAt);
      changed[isDirectory ? 'directories' : 'files'].push(relative(this.dir, path) || '.');
    }
    const hasFiles = changed.files.length > 0;
    const { own, ...rest } = await attribute(this.context, this.dir, hasFiles ? changed.files : changed.directories);
    const files = own.slice(0, LISTED_FILES);
    const work = { ...noWork(), ...rest, snapshot: String(newest), files, fileCount: own.length };
    const inspection = {
      protected: protectedAmong(hasFiles ? own : [], task.gate.protect),
      conflicted: [],
      weakened: [],
    };
    const result = { kind: 'saved', worktree: null, origin, work, inspection: inspecting ? inspection : null } as const;
    return { result, changes: [] };
  }

  async check(checker: Checker): Promise<TrialResult> {
    return { setupFailure: null, runs: await checker(this.dir, async () => ({})) };
  }

  async diff(): Promise<string> {
    const { id } = this.context.task;
    throw new Refusal(`${id} works outside git, so it has no diff; \`heeler show ${id}\` lists its files`);
  }

  async withCopy<Result>(_: Lease | null, review: (copy: ReviewCopy) => Promise<Result>): Promise<Result> {
    const { task, once } = this.context;
    const [dir, files] = [join(this.context.dir, 'changed-files'), task.work?.files ?? []];
    await once('copy', async () => {
      await mkdir(dir, PRIVATE_DIRECTORY);
      for (const file of files) await cp(join(this.dir, file), join(dir, file), { recursive: true });
    });
    const describeChanges = async (): Promise<string> =>
      `${attributionNotes(task)}There is no diff outside git. These files changed:\n${files.join('\n')}`;
    return review({ dir, describeChanges });
  }

  async release(): Promise<ResultOf<'released'>> {
    return { kind: 'released' };
  }
}
