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
const WRAPPER = /^(\w+=.*|env|exec|time|npx|cross-env|uv|poetry|run|@)$/;

/** What a check runs, followed through package scripts and make targets. */
interface Reach {
  /** The text of each script or target, by a name for people. */
  recipes: Map<string, string>;
  files: Set<string>;
  /** The words of each command, in order. */
  commands: string[][];
}

type Command = Pick<Check, 'run' | 'dir'>;

/** The text of the recipe files, by their paths. */
export type Recipes = Map<string, string>;

export async function readRecipes(git: Git, tree: string, commands: Command[]): Promise<Recipes> {
  const paths = [...new Set(commands.flatMap(({ dir = '.' }) => RECIPE_FILES.map((file) => join(dir, file))))];
  const texts = await readBlobs(
    git,
    paths.map((path) => `${tree}:${path}`),
  );
  return new Map(paths.map((path) => [path, texts.get(`${tree}:${path}`) ?? '']));
}

export function reachOf(
  { run, dir = '.' }: Command,
  sources: Recipes,
  reach: Reach = { recipes: new Map(), files: new Set(), commands: [] },
): Reach {
  const [manifest, makefile] = [join(dir, 'package.json'), join(dir, 'Makefile')];
  const follow = (name: string, recipe: string | undefined, commands = recipe): void => {
    if (typeof recipe !== 'string' || reach.recipes.has(name)) return;
    reach.recipes.set(name, recipe);
    reachOf({ run: commands ?? '', dir }, sources, reach);
  };
  const addModule = (name: string): void => {
    for (const ending of MODULE_ENDINGS) reach.files.add(join(dir, name + ending));
  };
  for (const [program = '', ...args] of simpleCommands(run)) {
    if (program) reach.commands.push([program, ...args]);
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

function simpleCommands(command: string): string[][] {
  return command.split('\n').flatMap((line) => {
    const commands: string[][] = [[]];
    for (const word of wordsOf(line)) {
      const current = commands.at(-1) as string[];
      if (typeof word !== 'string') commands.push([]);
      else if (current.length > 0 || !WRAPPER.test(word)) current.push(word);
    }
    return commands;
  });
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
        commands: `${prerequisites.replace(/^\s*(?=[^\s#])/, 'make ')}${recipe.replace(/\n\t[@-]*/g, '\n')}`,
      };
  }
  return undefined;
}

/** The lines that set the variables which a rule's commands use. */
function variablesOf(makefile: string, recipe: string): string[] {
  const used = new Set(recipe.match(/(?<=\$[({])\w+/g));
  return [...makefile.matchAll(/^(?:export )?(\w+) *[:?+]?=.*/gm)].flatMap(([line, name = '']) =>
    used.has(name) ? line : [],
  );
}
