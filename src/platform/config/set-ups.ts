import { quote } from 'shell-quote';
import { inFolder } from './findings.ts';

/** With any of these, a script would swallow, move or excuse a command that is joined to it with `&&`. */
const NOT_PLAIN = /[#;\n]|\|\||(?<![&>])&(?!&)|(^|&&) *(cd|exit|exec)\b/;

/** One script that runs each set-up as it would run alone, and stops at the first that fails. */
export function joinSetUps(setups: (string | null | undefined)[]): string {
  const scripts = setups.flatMap((setup) => setup?.trim() || []);
  if (scripts.length < 2 || !scripts.some((script) => NOT_PLAIN.test(script))) return scripts.join(' && ');
  // Before `&&`, a script's own `set -e` would have no effect.
  return ['set -e', ...scripts.map((script) => `(set +e\n${script}\n)`)].join('\n');
}

export function setUpInFolder(dir: string, setup: string): string {
  return NOT_PLAIN.test(setup) ? `(cd ${quote([dir])} || exit\n${setup}\n)` : inFolder(dir, setup);
}
