import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { statOf } from '../../../platform/system/files.ts';

const REPORT = /^(TEST-.*|.*(junit|report|results?).*)\.xml$/i;
const REPORTS_FOLDER = /^(target|build|out|test|default|ci|nextest|.*(junit|reports?|results?))$/i;

/** The JUnit reports among the untracked paths of a workspace that were written after a time. */
export function reportFilesIn(dir: string, paths: string[], since: number): string[] {
  return paths.flatMap((name) => {
    const path = join(dir, name);
    const stats = statOf(path);
    if (stats?.isDirectory())
      return REPORTS_FOLDER.test(basename(path)) ? reportFilesIn(path, readdirSync(path), since) : [];
    return stats?.isFile() && REPORT.test(basename(path)) && stats.mtimeMs >= since ? path : [];
  });
}
