import { lutimesSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { RawChange } from '../../../platform/git/changes.ts';
import { onDisk, prefixesOf, type RawPath } from '../../../platform/git/paths.ts';
import { fileWatershed } from '../../../platform/system/file-clock.ts';
import { statOf } from '../../../platform/system/files.ts';
import type { Reads, Worktree } from './worktree.ts';

// What a set-up makes depends on the files that it reads. Their times of access tell which those are.

/** A set-up may look for one of these and not find it, which leaves no trace. */
const MANIFEST =
  /(^|\/)(package\.json|[\w.-]*lock\.(json|yaml)|[\w.-]+\.lockb?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.?pnpmfile\.\w+|binding\.gyp|\.(npmrc|yarnrc(\.yml)?|nvmrc|\w+-version|tool-versions)|requirements[\w.-]*\.txt|(pyproject|uv|poetry)\.toml|setup\.(py|cfg)|Pipfile|Cargo\.toml|go\.(mod|sum|work)|pom\.xml|[\w.-]+\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|[\w.-]+\.csproj)$/;
/** A set-up that reads more than this builds the project. */
const MOST_READS = 5_000;

export function isManifest(path: RawPath): boolean {
  return MANIFEST.test(path);
}

/** Makes the next reading of each tracked file and folder show. Returns the time after which it will. */
export async function beginWatchingReads(worktree: Worktree): Promise<number> {
  const { files, folders } = await trackedOf(worktree);
  for (const path of [...files, ...folders]) {
    const stats = statOf(onDisk(worktree.dir, path));
    // The system notes a reading only if none was noted since the last change. And uv rebuilds a project only if its manifest is newer.
    if (stats && (stats.atimeMs > stats.ctimeMs || isManifest(path)))
      lutimesSync(onDisk(worktree.dir, path), 0, stats.mtime);
  }
  return fileWatershed(worktree.home);
}

/** What was first read after `time`, and up to `until`. Undefined if that cannot be told, as on a disk that is mounted with `noatime`. */
export async function readsSince(worktree: Worktree, time: number, until = Infinity): Promise<Reads | undefined> {
  if (!notesReads(worktree)) return undefined;
  const wasRead = (path: RawPath): boolean => {
    const at = statOf(onDisk(worktree.dir, path))?.atimeMs ?? until;
    return at > time && at <= until;
  };
  const { files, folders } = await trackedOf(worktree);
  const reads = { files: files.filter(wasRead), folders: folders.filter(wasRead) };
  return reads.files.length + reads.folders.length <= MOST_READS ? reads : undefined;
}

/** Whether a set-up that read those might make something else after these changes. */
export function dependsOn(reads: Reads, setup: string, changes: RawChange[]): boolean {
  const [files, folders] = [new Set(reads.files), new Set(reads.folders)];
  const words = new Set(setup.split(/[\s"'=;&|()<>]+/).map((word) => word.replace(/^\.\//, '')));
  const manifestFolders = new Set(reads.files.filter((path) => isManifest(path)).map((path) => dirname(path)));
  const kindOf = (path: RawPath): string => `${dirname(path)} ${extname(path)}`;
  const kindsRead = new Set(reads.files.map(kindOf));
  const wouldBeFound = (path: RawPath): boolean => {
    const folder = ['.', ...prefixesOf(dirname(path))].findLast((each) => folders.has(each));
    // A package manager lists the folder of each manifest, and takes no interest in most of what it finds.
    return folder !== undefined && (!manifestFolders.has(folder) || kindsRead.has(kindOf(path)));
  };
  return changes.some(
    ({ path, isNew, isDeleted, isSubmodule }) =>
      files.has(path) ||
      isManifest(path) ||
      words.has(path) ||
      isSubmodule ||
      ((isNew || isDeleted) && wouldBeFound(path)),
  );
}

async function trackedOf({ git }: Worktree): Promise<Reads> {
  const files = await git.records(['ls-files', '-z']);
  const parents = new Set(files.map((path) => dirname(path)));
  return { files, folders: [...new Set(['.', ...[...parents].flatMap(prefixesOf)])] };
}

function notesReads({ sideDir }: Worktree): boolean {
  const probe = join(sideDir, 'probe');
  writeFileSync(probe, '.');
  utimesSync(probe, 0, 1);
  readFileSync(probe);
  return statSync(probe).atimeMs > 0;
}
