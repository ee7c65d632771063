import { dirname } from 'node:path';
import { onDisk, prefixesOf, type RawPath } from '../../../platform/git/paths.ts';
import { statOf } from '../../../platform/system/files.ts';

const FOLDER =
  /(^|\/)(__pycache__|\.(pytest_cache|mypy_cache|ruff_cache|hypothesis|tox|nox|venv|gradle|turbo|parcel-cache|nyc_output|pnpm-store)|[^/]+\.egg-info)$|^node_modules$/;
const FILE = /(^|\/)(\.coverage|\.eslintcache|\.DS_Store|[^/]+\.tsbuildinfo)$/;
/** What tools put into a folder of their own, such as Cargo's `target` or a virtual environment. */
const SIGNS = ['CACHEDIR.TAG', 'pyvenv.cfg'];
/** A `node_modules` with none of these may be a test's data. */
const SIGNS_OF_PACKAGES = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml', '.bin'];

const OUTPUT_FOLDER = /(^|\/)(dist|build|target|coverage|htmlcov|test-results|playwright-report|\.next)\/$/;

/** Whether a folder has a usual name for what a build or a test run makes. */
export function isOutputFolder(path: RawPath): boolean {
  return OUTPUT_FOLDER.test(path);
}

/** Tells what tools make again by themselves, which is nobody's work even where git does not ignore it. */
export class Caches {
  private readonly folders = new Map<RawPath, boolean>();

  constructor(private readonly dir: string) {}

  /** The cache that is or holds this path, if any. A directory's path ends in a slash. */
  holding(path: RawPath): RawPath | undefined {
    const folders = prefixesOf(path.endsWith('/') ? path : dirname(path)).filter((folder) => folder !== '.');
    return folders.find((folder) => this.isCacheFolder(folder)) ?? (FILE.test(path) ? path : undefined);
  }

  private isCacheFolder(folder: RawPath): boolean {
    const signs = folder.endsWith('/node_modules') ? SIGNS_OF_PACKAGES : SIGNS;
    const isCache =
      this.folders.get(folder) ??
      (FOLDER.test(folder) || signs.some((sign) => statOf(onDisk(this.dir, `${folder}/${sign}`))));
    this.folders.set(folder, isCache);
    return isCache;
  }
}
