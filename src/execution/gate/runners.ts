import { basename, dirname, relative } from 'node:path/posix';
import { quote } from 'shell-quote';
import type { Check } from '../../core/task/checks.ts';
import { type Recipes, reachOf } from './reach.ts';

const SCRIPT = /\.[cm]?[jt]sx?$/;
/** Each runner's command, and the test files that it takes as arguments. */
const RUNNERS: [command: RegExp, files: RegExp | null][] = [
  [/^((nyc|c8)( -\S+)* )?(jest|vitest|_?mocha|ava)\b|^(node|tsx) (-\S+ )*--test\b/, SCRIPT],
  [/^(python[\d.]* -m )?pytest\b/, /\.py$/],
  [/^go test\b/, /_test\.go$/],
  [/^(python[\d.]* -m unittest|cargo (test|nextest)|rspec|((nyc|c8)( -\S+)* )?(tape?|uvu|jasmine))\b/, null],
];

function runnerOf([program = '', ...args]: string[]): (typeof RUNNERS)[number] | undefined {
  return RUNNERS.find(([command]) => command.test([basename(program), ...args].join(' ')));
}

export function isTestRunner(words: string[]): boolean {
  return runnerOf(words) !== undefined;
}

/** The check's command for only these test files, or null if its runner cannot be told so. */
export function narrowed({ run, dir = '.' }: Check, files: string[], recipes: Recipes): string | null {
  const { commands, folders } = reachOf({ run, dir }, recipes);
  const last = commands.at(-1) ?? [];
  const kind = runnerOf(last)?.[1];
  const paths = files.map((file) => `./${relative(dir, file)}`);
  const isPlain = folders.size === 1 && !/[|;<>()\n#]|\b(cd|make)\b|--(workspaces|recursive)\b/.test(run);
  if (!isPlain || !kind || !paths.every((path) => kind.test(path) && !path.startsWith('./..'))) return null;
  if (last[0] === 'go')
    return run.includes(' ./...') ? run.replace(' ./...', () => ` ${quote([...new Set(paths.map(dirname))])}`) : null;
  const isNpm = /(^|&& *)npm [^&]*$/.test(run) && !run.includes(' -- ');
  return `${run}${isNpm ? ' --' : ''} ${quote(paths)}`;
}
