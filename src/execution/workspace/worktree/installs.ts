import { stepsOf, wordsOf } from '../../../platform/system/script.ts';

// Each of these is matched against the words of one command.
const INSTALLER =
  /^(npm (ci|i|install|rebuild)\b|(pnpm|bun) (i|install)\b|yarn( install\b| -|$)|corepack |uv (sync|venv|pip)\b|poetry (install|sync)\b|pip3? install\b|python[\d.]* -m (venv|pip)\b|(bundle|composer) install\b)/;
const HARMLESS = /^($|(cd|set|export|exit|echo|printf|mkdir|cp|ln|touch|sleep|test|true|tail|tee|cat)( |$))/;
const NPM_INSTALL = /^npm (ci|i|install)( -|$)/;
/** Unlike `test`, these do the same whether the packages are there or not. */
const PREPARES = /^($|(cd|set|export|exit|echo|printf)( |$))/;
/** A script of the project's own may do anything. */
const LOADS_ENVIRONMENT = /^\. ([/~$]|\S*activate$)/;

/** Whether a set-up only fills its worktree. Any other may have an effect outside, which each task needs for itself. */
export function onlyInstalls(setup: string): boolean {
  const commands = stepsOf(setup)?.flatMap((step) => (step.type === 'Command' ? wordsOf(step).join(' ') : []));
  const isKnown = (command: string): boolean =>
    [INSTALLER, HARMLESS, LOADS_ENVIRONMENT].some((pattern) => pattern.test(command));
  return !setup.includes('HEELER_') && (commands?.every(isKnown) ?? false);
}

/**
 * The same set-up for a worktree that has npm's packages already. Unlike `npm ci`, `npm install` keeps those, and it runs
 * the project's scripts too. Null if it might then do anything else in another way.
 */
export function withPackagesInPlace(setup: string): string | null {
  const commands = (stepsOf(setup) ?? []).flatMap((step) => (step.type === 'Command' ? step : []));
  const texts = commands.map((command) => wordsOf(command).join(' '));
  const last = texts.findLastIndex((text) => NPM_INSTALL.test(text));
  const isPlain = (text: string): boolean => [NPM_INSTALL, PREPARES, LOADS_ENVIRONMENT].some((each) => each.test(text));
  if (last === -1 || !texts.slice(0, last).every(isPlain) || /`|\$\(/.test(setup)) return null;
  return commands
    .filter((command) => wordsOf(command).join(' ').startsWith('npm ci'))
    .flatMap(({ suffix }) => suffix.find(({ type }) => type === 'Word') ?? [])
    .reduceRight((rest, { pos, end }) => `${rest.slice(0, pos)}install --no-save${rest.slice(end)}`, setup);
}
