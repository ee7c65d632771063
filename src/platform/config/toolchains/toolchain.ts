/** One folder of a project. Paths are relative to it. */
export interface Folder {
  has(file: string): boolean;
  read(file: string): string;
  /** The files anywhere below it whose paths match. */
  find(pattern: RegExp): string[];
}

export interface Recipe {
  setup: string | null;
  checks: { name: string; run: string }[];
  /** The package managers and build tools, which an agent may run. The first names the toolchain. */
  tools: string[];
}

/** Knows how one kind of project is set up and checked. Its checks judge without fixing, and replay no cache. */
export interface Toolchain {
  /** The names of the files that mark such a project. */
  manifests: string[];
  /** Whether the commands of a project above this one cover it too. */
  isCoveredBy(above: Folder, folder: Folder): boolean;
  /** With `usesOwnPython`, a pip project gets a virtual environment of its own, and does not use the caller's. */
  recipe(folder: Folder, options: { usesOwnPython: boolean }): Recipe;
}
