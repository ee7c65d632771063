import picomatch from 'picomatch';
import { BadInput } from '../../core/errors.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import { withoutSlash } from '../git/paths.ts';
import type { Project } from './project.ts';

/** Commands that install the project where every task, and the user, would then find it. */
const SHARED_INSTALLS: [command: RegExp, unless: RegExp, instead: string][] = [
  [
    /\bpip3? +install\b[^&;|\n]* ["']?\.(\/[\w./-]*(?<!\.txt|\.whl|\.gz))?(\[[^\]]*\])?["']?(?=[\s;&|)]|$)|\bsetup\.py +(develop|install)\b/,
    /venv|virtualenv|\bactivate\b|\/bin\/(pip|python)|--(target|prefix)\b| -t |\b(uv (sync|run)|poetry run|pipenv|hatch|conda)\b/,
    'python3 -m venv .venv && .venv/bin/pip install -e ., with checks that run .venv/bin/python',
  ],
  [
    /\b(npm|pnpm|yarn) +link *($|[;&|)])|\bnpm +(i|install) +(-g|--global) +\.( |$)/,
    /--prefix\b/,
    "the project's own files, by their paths",
  ],
  [/\bcargo +install\b[^&;|\n]*--path\b/, /--root\b/, 'cargo install --root .local, or cargo run'],
];

/** A pattern that names a directory matches all that is in it. */
export function pathMatcher(patterns: string[]): (path: string) => boolean {
  const globs = patterns.map((pattern) => withoutSlash(pattern.replace(/^\.\//, '')));
  const isMatch = picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => isMatch(path);
}

/** Refuses a gate that could not judge the work in a worktree. */
export function refuseFaultyGate({ setup, checks }: GateConfig, { files }: Project): void {
  const hasFile = (test: (path: string) => boolean): boolean => [...files.keys()].some(test);
  for (const { name, dir, paths = [], goal } of checks) {
    // A goal's folder may be the task's to make.
    if (dir && !goal && !hasFile((path) => `${path}/`.startsWith(`${dir}/`) || dir.startsWith(`${path}/`)))
      throw new BadInput(`the check "${name}" has dir = "${dir}", and git has no file in that folder`);
    const unmatched = paths.find((pattern) => !hasFile(pathMatcher([pattern])));
    if (unmatched !== undefined)
      throw new BadInput(
        `the check "${name}" has "${unmatched}" in its paths, which matches no file. Paths start at the top of the repository`,
      );
  }
  const commands = [setup ?? '', ...checks.map(({ run }) => run)];
  for (const [install, unless, instead] of SHARED_INSTALLS) {
    const found = commands.some((command) => unless.test(command)) ? null : install.exec(commands.join('\n'));
    if (found)
      throw new BadInput(
        `\`${found[0].trim()}\` installs the project where all tasks share it, so one would be checked on another's code. Use ${instead}`,
      );
  }
}
