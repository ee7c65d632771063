import { join } from 'node:path/posix';
import { parse } from 'shell-quote';
import type { Check } from '../../core/task/checks.ts';
import { readBlobs } from '../../platform/git/changes.ts';
import type { Git } from '../../platform/git/git.ts';
import { parseJson } from '../../platform/system/text.ts';

/** The files in which a check's command is spelt out further. */
const RECIPE_FILES = ['package.json', 'Makefile'];

const INTERPRETER = /^(sh|bash|zsh|dash|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
const NODE_RUNNER = /(^|\/)(node|tsx|ts-node|bun|_?mocha|tape|nyc|c8)$/;
const PRELOAD = /^(-r|--require|--import|--preload|--file)$/;
/** What Node tries after a module's name. */
const MODULE_ENDINGS = ['', '.js', '.cjs', '.mjs', '.ts', '/index.js'];
/** Its targets, its prerequisites and its commands. */
const MAKE_RULE = /^([^\s:=#][^:=\n]*):(?!=)(.*)((?:\n\t.*)*)/gm;
/** The options that tell a package manager or `make` in which folder to work. */
const FOLDER_OPTION = /^(?:(?:--prefix|--dir|--directory|--cwd)(?:=|$)|-C)(.*)/;
const WRAPPER = /^(\w+=.*|env|exec|time|npx|cross-env|uv|poetry|run|@)$/;

/** What a check runs, followed through package scripts and make targets. */
interface Reach {
  /** The text of each script or target, by a name for people. */
  recipes: Map<string, string>;
  files: Set<string>;
  /** Where its commands run. */
  folders: Set<string>;
  /** The words of each command, in order. */
  commands: string[][];
}

type Command = Pick<Check, 'run' | 'dir'>;

interface SimpleCommand {
  words: string[];
  dir: string;
}

/** The text of the recipe files, by their paths. */
export type Recipes = Map<string, string>;

export async function readRecipes(git: Git, tree: string, commands: Command[]): Promise<Recipes> {
  const recipes: Recipes = new Map();
  // A recipe may lead to another folder, which has recipes of its own.
  for (;;) {
    const folders = new Set(commands.flatMap((command) => [...reachOf(command, recipes).folders]));
    const paths = [...folders].flatMap((dir) => RECIPE_FILES.map((file) => join(dir, file)));
    const unread = paths.filter((path) => !recipes.has(path));
    if (unread.length === 0) return recipes;
    const texts = await readBlobs(
      git,
      unread.map((path) => `${tree}:${path}`),
    );
    for (const path of unread) recipes.set(path, texts.get(`${tree}:${path}`) ?? '');
  }
}

export function reachOf(
  { run, dir: start = '.' }: Command,
  sources: Recipes,
  reach: Reach = { recipes: new Map(), files: new Set(), folders: new Set(), commands: [] },
): Reach {
  reach.folders.add(start);
  for (const command of simpleCommands(run, start)) {
    const { words, dir } = withoutFolderOptions(command);
    const [program = '', ...args] = words;
    const [manifest, makefile] = [join(dir, 'package.json'), join(dir, 'Makefile')];
    const follow = (name: string, recipe: string | undefined, commands = recipe): void => {
      if (typeof recipe !== 'string' || reach.recipes.has(name)) return;
      reach.recipes.set(name, recipe);
      reachOf({ run: commands ?? '', dir }, sources, reach);
    };
    const addModule = (name: string): void => {
      for (const ending of MODULE_ENDINGS) reach.files.add(join(dir, name + ending));
    };
    reach.folders.add(dir);
    reach.commands.push(words);
    const preloaded = NODE_RUNNER.test(program) ? preloadedBy(args) : [];
    const operands = args.filter((word) => !word.startsWith('-') && !preloaded.includes(word));
    preloaded.forEach(addModule);
    if (PACKAGE_MANAGER.test(program)) {
      const scripts =
        parseJson<{ scripts?: Record<string, string> }>(sources.get(manifest)?.trim() ?? '')?.scripts ?? {};
      const script = operands.find((word) => !/^run(-script)?$/.test(word))?.replace(/^t$/, 'test');
      for (const name of [`pre${script}`, `${script}`, `post${script}`])
        follow(`the script "${name}" in ${manifest}`, scripts[name]);
    } else if (program === 'make') {
      const named = operands.filter((word) => !/=|^\d+$/.test(word));
      for (const target of named.length > 0 ? named : defaultTarget(sources.get(makefile) ?? '')) {
        const rule = makeRule(sources.get(makefile) ?? '', target);
        follow(`the target "${target}" in ${makefile}`, rule?.text, rule?.commands);
      }
    } else if (program.includes('/')) reach.files.add(join(dir, program));
    else if (INTERPRETER.test(program) && operands[0] && !args.some((word) => /^(--test|-[mce])$/.test(word))) {
      if (NODE_RUNNER.test(program)) addModule(operands[0]);
      else reach.files.add(join(dir, operands[0]));
    }
  }
  return reach;
}

/** The modules that run ahead of the tests, in their process. */
function preloadedBy(args: string[]): string[] {
  const words = args.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  return words.filter((_, index) => PRELOAD.test(words[index - 1] ?? ''));
}

/** Follows `cd`, which holds to the end of its subshell. */
function simpleCommands(script: string, start: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  const outer: string[] = [];
  let [dir, words]: [string, string[]] = [start, []];
  for (const word of script.split('\n').flatMap((line) => [...wordsOf(line), { op: ';' }])) {
    if (typeof word === 'string') {
      if (words.length > 0 || !WRAPPER.test(word)) words.push(word);
      continue;
    }
    if (words[0]) commands.push({ words, dir });
    if (words[0] === 'cd') dir = folderAt(dir, words[1]);
    words = [];
    if ('op' in word && word.op === '(') outer.push(dir);
    if ('op' in word && word.op === ')') dir = outer.pop() ?? dir;
  }
  return commands;
}

function withoutFolderOptions({ words, dir }: SimpleCommand): SimpleCommand {
  const [program = ''] = words;
  const at = words.findIndex((word) => word === '--' || FOLDER_OPTION.test(word));
  const attached = FOLDER_OPTION.exec(words[at] ?? '')?.[1];
  if (attached === undefined || !(program === 'make' || PACKAGE_MANAGER.test(program))) return { words, dir };
  const rest = words.toSpliced(at, attached ? 1 : 2);
  return withoutFolderOptions({ words: rest, dir: folderAt(dir, attached || words[at + 1]) });
}

/** Stays in `dir` if the path is not plain, or leaves the repository. */
function folderAt(dir: string, path = ''): string {
  const folder = join(dir, path, '.');
  return /^[/~-]|[$`]/.test(path) || /^\.\.(\/|$)/.test(folder) ? dir : folder;
}

function wordsOf(line: string): ReturnType<typeof parse> {
  try {
    return parse(line);
  } catch {
    return line.split(/\s+/);
  }
}

/** What `make` builds when it is given no target. */
function defaultTarget(makefile: string): string[] {
  const chosen = /^\.DEFAULT_GOAL *:?= *(\S+)/m.exec(makefile)?.[1];
  const targets = [...makefile.matchAll(MAKE_RULE)].flatMap(([, names = '']) => names.trim().split(/\s+/));
  return chosen ? [chosen] : targets.filter((target) => !/^\.|%/.test(target)).slice(0, 1);
}

function makeRule(makefile: string, target: string): { text: string; commands: string } | undefined {
  for (const [text, targets = '', prerequisites = '', recipe = ''] of makefile.matchAll(MAKE_RULE)) {
    if (targets.trim().split(/\s+/).includes(target))
      return {
        text: [text, ...variablesOf(makefile, recipe)].join('\n'),
        commands: `${prerequisites.replace(/^\s*(?=[^\s#])/, 'make ')}\n${scriptOf(recipe)}`,
      };
  }
  return undefined;
}

/** `make` runs each line in a shell of its own. */
function scriptOf(recipe: string): string {
  const lines = recipe
    .replace(/\\\n\t/g, ' ')
    .replace(/\$[({]MAKE[)}]/g, 'make')
    .split(/\n\t[@-]*/);
  return lines.map((line) => `(\n${line}\n)`).join('\n');
}

/** The lines that set the variables which a rule's commands use. */
function variablesOf(makefile: string, recipe: string): string[] {
  const used = new Set(recipe.match(/(?<=\$[({])\w+/g));
  return [...makefile.matchAll(/^(?:export )?(\w+) *[:?+]?=.*/gm)].flatMap(([line, name = '']) =>
    used.has(name) ? line : [],
  );
}
