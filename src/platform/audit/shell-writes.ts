import { basename, join } from 'node:path';
import type { Redirect } from 'unbash';
import { CLAIM, UNNAMED } from '../../core/task/writes.ts';
import { stepsOf, wordsOf } from '../system/script.ts';

/** Commands that write nothing but what is redirected. */
const READS =
  /^(:|\[|true|false|test|echo|printf|cat|head|tail|wc|ls|pwd|grep|rg|diff|cmp|stat|du|df|date|sleep|which|ps|jq|cut|tr|basename|dirname|exit|git (status|log|diff|show|blame|grep|ls-files|rev-parse))( |$)/;
const FINDS_ONLY = /^find (?!.*-(delete|exec|ok|fprint|fls))/;
const LONGEST_PATH = 500;

/** The paths and patterns that a shell script may write. `UNNAMED` is among them unless its text shows them all. */
export function shellWrites(script: string): string[] {
  const steps = stepsOf(script);
  if (!steps) return [UNNAMED];
  let dir = '.';
  const locate = (word: string): string => {
    const path = word.replace(/^\$(HOME\b|\{HOME\})/, '~');
    return /^[/~$]/.test(path) ? path : join(dir, path);
  };
  const paths: string[] = [];
  for (const step of steps) {
    const words = step.type === 'Command' ? wordsOf(step) : [];
    if (words[0] === 'cd') dir = locate(words[1] ?? '~');
    else {
      const targets = step.type === 'Command' ? targetsOfCommand(words) : targetsOfRedirect(step);
      paths.push(...targets.map((path) => (path === UNNAMED || path.length > LONGEST_PATH ? UNNAMED : locate(path))));
    }
  }
  return [...new Set(paths)].filter((path) => !path.startsWith('/dev/'));
}

function targetsOfRedirect({ operator, target }: Redirect): string[] {
  const isDescriptor = operator === '>&' && /^(\d+|-)$/.test(target?.value ?? '');
  return operator.includes('>') && target && !isDescriptor ? [target.value] : [];
}

function targetsOfCommand(words: string[]): string[] {
  const [program, ...args] = words;
  const files = args.filter((arg) => !arg.startsWith('-'));
  const [sources, last = UNNAMED] = [files.slice(0, -1), files.at(-1)];
  const withContents = (paths: string[]): string[] => paths.flatMap((path) => [path, join(path, '**')]);
  const copies = [last, ...sources.map((source) => join(last, basename(source)))];
  switch (program) {
    case undefined:
      return [];
    case 'touch':
    case 'mkdir':
    case 'tee':
      return files;
    case 'rm':
      return withContents(files);
    case 'cp':
      return copies;
    case 'mv':
      return [...withContents(sources), ...copies];
    case 'sed':
      return args.some((arg) => /^-[a-zA-Z]*i|^--in-place/.test(arg)) ? files.slice(1) : [];
    case 'heeler':
      return args[0] === 'done' || args[0] === 'blocked' ? [CLAIM] : [];
    case 'git':
      if (args[0] === 'rm' || args[0] === 'mv') return targetsOfCommand(args);
  }
  return [READS, FINDS_ONLY].some((pattern) => pattern.test(words.join(' '))) ? [] : [UNNAMED];
}
