import { stepsOf, wordsOf } from '../../../platform/system/script.ts';

// Each of these is matched against the words of one command.
const INSTALLER =
  /^(npm (ci|i|install|rebuild)\b|(pnpm|bun) (i|install)\b|yarn( install\b| -|$)|corepack |uv (sync|venv|pip)\b|poetry (install|sync)\b|pip3? install\b|python[\d.]* -m (venv|pip)\b|(bundle|composer) install\b)/;
const HARMLESS = /^($|(cd|set|export|exit|echo|printf|mkdir|cp|ln|touch|sleep|test|true|tail|tee|cat)( |$))/;
/** A script of the project's own may do anything. */
const LOADS_ENVIRONMENT = /^\. ([/~$]|\S*activate$)/;

/** Whether a set-up only fills its worktree. Any other may have an effect outside, which each task needs for itself. */
export function onlyInstalls(setup: string): boolean {
  const commands = stepsOf(setup)?.flatMap((step) => (step.type === 'Command' ? wordsOf(step).join(' ') : []));
  const isKnown = (command: string): boolean =>
    [INSTALLER, HARMLESS, LOADS_ENVIRONMENT].some((pattern) => pattern.test(command));
  return !setup.includes('HEELER_') && (commands?.every(isKnown) ?? false);
}
