import type { World } from '../support/world.ts';

/** Each project has this many values, in files of their own. Its test wants each to be even, and their sum below 100. */
export const VALUES = [0, 1, 2, 3];

/** A small project of one toolchain, whose gate is what `heeler init` writes for it. */
export interface Project {
  /** The programs that it needs, which are put on the world's PATH. */
  programs: Record<string, string | undefined>;
  files: Record<string, string>;
  env?(w: World): Record<string, string>;
  /** Run once in the user's checkout, as to make a lock file. */
  prepare?: string;
  /** The path and the text of the file that holds a value. */
  value(index: number, value: number): [path: string, text: string];
  /** Makes the project depend on a version of its library: 2 and 4 pass the test, and 3 fails it. */
  dependOn?(version: number): string;
  /** Makes the installed library pass or fail, without a change to any tracked file. */
  editLibrary?(value: number): string;
}
