import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { Gate } from '../core/task/task.ts';
import { fileWatershed } from '../system/file-clock.ts';
import { remove } from '../system/files.ts';
import { discard } from '../system/trash.ts';
import { entryAt, walk } from '../system/walk.ts';
import { listChanges } from './changes.ts';
import { resetTo } from './merge.ts';
import { PathSet, withoutSlash } from './path-set.ts';
import { setAside } from './set-aside.ts';
import { readStatus } from './status.ts';
import type { Furnishings, Worktree } from './worktree.ts';

type Recipe = Pick<Gate, 'setup' | 'copy'>;

const MANIFEST =
  /(^|\/)(package\.json|[\w.-]*lock\.(json|yaml)|[\w.-]+\.lockb?|npm-shrinkwrap\.json|pnpm-workspace\.yaml|requirements[\w.-]*\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|Cargo\.toml|go\.(mod|sum|work)|pom\.xml|[\w.-]+\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|[\w.-]+\.csproj)$/;
/** Running tests writes to these, and no result depends on them. */
const CACHES = /^(\.cache|\.vite(-temp|st)?|\.tmp|__pycache__)$/;

function recipeOf({ setup, copy }: Recipe): string {
  return JSON.stringify([setup, copy]);
}

/**
 * Leaves in the worktree only its commit and its furnishings. Other files are set aside. If the
 * furnishings no longer fit the commit, or have been edited, they go too, and it returns true.
 */
export async function strip(worktree: Worktree, recipe: Recipe, commit: string): Promise<boolean> {
  const { furnishings } = worktree;
  const provided = new PathSet(furnishings?.provided ?? []);
  const listing = await worktree.git.list(['ls-files', '-v', '--cached', '--others', '--directory', '-z']);
  const tagged = (tags: RegExp): string[] => listing.filter((line) => tags.test(line)).map((line) => line.slice(2));
  await undoHiddenEdits(worktree, tagged(/^[a-zS]/), commit);
  const entries = tagged(/^\?/);
  setAside(
    worktree,
    entries.filter((path) => !provided.covers(path)),
  );
  const present = entries.filter((path) => provided.covers(path));
  if (furnishings && (await stillFit(worktree, furnishings, present, recipe, commit))) return false;
  for (const path of present) discard(worktree.home, join(worktree.dir, withoutSlash(path)));
  worktree.furnishings = null;
  return true;
}

/** Git commits no edit to a file that is marked assume-unchanged or skip-worktree. */
async function undoHiddenEdits({ git, dir }: Worktree, marked: string[], commit: string): Promise<void> {
  // A sparse checkout marks the files that are absent.
  const paths = marked.filter((path) => entryAt(join(dir, path))).map((path) => `${path}\0`);
  if (paths.length === 0) return;
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree'])
    await git.run(['update-index', flag, '-z', '--stdin'], paths.join(''));
  await resetTo(git, commit);
}

async function stillFit(
  worktree: Worktree,
  furnishings: Furnishings,
  present: string[],
  recipe: Recipe,
  commit: string,
): Promise<boolean> {
  if (furnishings.recipe !== recipeOf(recipe)) return false;
  if (furnishings.provided.some((path) => !entryAt(join(worktree.dir, withoutSlash(path))))) return false;
  if (recipe.setup !== null && furnishings.commit !== commit) {
    const changes = await listChanges(worktree.git, [furnishings.commit, commit]);
    const namedInSetup = recipe.setup.split(/\s+/).map((word) => word.replace(/^\.\//, ''));
    if (changes.some(({ path }) => MANIFEST.test(path) || namedInSetup.includes(path))) return false;
  }
  for (const path of present) {
    for await (const entry of walk(join(worktree.dir, withoutSlash(path)), CACHES)) {
      if (!entry.isDirectory && entry.changedAt > furnishings.at) return false;
    }
  }
  return true;
}

/** Copies the user's untracked files that match, and returns their paths. */
export async function copyIn(worktree: Worktree, checkout: string, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const source = worktree.repository.in(checkout);
  const paths = await source.list([
    'ls-files',
    '--others',
    '-z',
    '--',
    ...patterns.map((pattern) => `:(glob)${pattern}`),
  ]);
  const missing = paths.filter((path) => !entryAt(join(worktree.dir, path)));
  for (const path of missing)
    await cp(join(checkout, path), join(worktree.dir, path), { recursive: true, preserveTimestamps: true });
  return missing;
}

/** Records as furnishings all that is untracked now. What the set-up did to tracked files is undone. */
export async function takeStock(worktree: Worktree, recipe: Recipe, commit: string, copied: string[]): Promise<void> {
  if (recipe.setup !== null) await resetTo(worktree.git, commit);
  const isFurnished = recipe.setup !== null || copied.length > 0;
  const provided = isFurnished ? await worktree.git.list(['ls-files', '--others', '--directory', '-z']) : [];
  const at = provided.length > 0 ? await fileWatershed(worktree.home) : 0;
  worktree.furnishings = { recipe: recipeOf(recipe), commit, copied, provided, at };
}

/** A merge that was cut short can leave files that git does not track yet, and the next merge would refuse them. */
export async function rewind(worktree: Worktree, commit: string): Promise<void> {
  await resetTo(worktree.git, commit);
  const provided = new PathSet(worktree.furnishings?.provided ?? []);
  // A name that ends in a slash is a nested repository, which no merge makes.
  const strays = (await worktree.git.list(['ls-files', '--others', '--exclude-standard', '-z'])).filter(
    (path) => !path.endsWith('/') && !provided.covers(path),
  );
  for (const path of strays) await remove(join(worktree.dir, path));
}

/** Removes all that checks or a failed set-up left. */
export async function cleanUp(worktree: Worktree, commit: string): Promise<void> {
  const { furnishings, git, dir, home } = worktree;
  // What the checks wrote among the furnishings is not the agent's doing.
  if (furnishings?.provided.length) worktree.furnishings = { ...furnishings, at: await fileWatershed(home) };
  const provided = new PathSet(furnishings?.provided ?? []);
  const { head, entries } = await readStatus(git, ['--untracked-files=normal', '--ignored']);
  if (head !== commit || entries.some(({ kind }) => kind === 'tracked')) await resetTo(git, commit);
  for (const { path, kind } of entries) {
    if (kind !== 'tracked' && !provided.covers(path)) discard(home, join(dir, withoutSlash(path)));
  }
}
