import { basename } from 'node:path';
import { type Command, parse, type Redirect } from 'unbash';

const LONGEST_SCRIPT = 100_000;

/** Each command and redirection of a shell script in order, those inside words too. Null if it cannot be read. */
export function stepsOf(script: string): (Command | Redirect)[] | null {
  const tree = script.length <= LONGEST_SCRIPT ? parse(script) : null;
  if (!tree || tree.errors?.length) return null;
  const steps: (Command | Redirect)[] = [];
  // The tree parses what is inside words only on demand, so `Object.values` would miss it.
  JSON.stringify(tree, (_, node) => {
    if (node?.type === 'Command' || node?.type === 'Redirect') steps.push(node);
    return node;
  });
  return steps;
}

/** The program without its folder, and then its arguments. */
export function wordsOf({ name, suffix }: Command): string[] {
  return name ? [basename(name.value), ...suffix.flatMap((part) => (part.type === 'Word' ? part.value : []))] : [];
}
