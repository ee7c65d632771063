import { closest } from 'fastest-levenshtein';
import { parse as parseTomlText, TomlError } from 'smol-toml';
import * as z from 'zod/mini';
import { BadInput } from '../../core/errors.ts';
import { clip, listed } from '../../core/text/format.ts';

export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parseTomlText(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new BadInput(`${file}, line ${error.line}: ${error.message.split('\n')[0]}`);
  }
}

/** Returns the value as the schema reads it, or throws one line that names the source, the key and the fault. */
export function validate<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: unknown,
  source: string,
  afterKey = ' ',
): z.output<Schema> {
  const result = z.safeParse(schema, value, { reportInput: true });
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt key also leaves the right one missing, and is the more useful thing to hear.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  throw new BadInput(`${source ? `${source}: ` : ''}${describe(issue, afterKey)}`);
}

function describe(issue: z.core.$ZodIssue, afterKey: string): string {
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const nearest = closest(key.toLowerCase(), issue.message.split(' '));
    return `unknown key "${pathOf([...issue.path, key])}"; the nearest is "${pathOf([...issue.path, nearest])}"`;
  }
  if (issue.input === undefined) return `${pathOf(issue.path)}${afterKey}is missing`;
  // What stands in a channel, an agent's environment or a forge's address may be a secret.
  const isPrivate = ['notify', 'env', 'token_env', 'url'].some((key) => issue.path.includes(key));
  return `${pathOf(issue.path) || 'it'}${afterKey}${issue.message}${isPrivate ? '' : `, not ${clip(JSON.stringify(issue.input), 60)}`}`;
}

function pathOf(path: PropertyKey[]): string {
  return path
    .map((part, index) => (typeof part === 'number' ? `[${part + 1}]` : `${index > 0 ? '.' : ''}${String(part)}`))
    .join('');
}

/** The entry of that name, or an error that lists the names there are. */
export function named<Entry>(entries: Record<string, Entry>, name: string, noun: string): Entry {
  if (Object.hasOwn(entries, name)) return entries[name] as Entry;
  const names = Object.keys(entries);
  const help =
    names.length > 0
      ? `the nearest is "${closest(name, names)}", of ${listed(names, 12)}`
      : `define it as [${noun}s.NAME] in heeler.toml`;
  throw new BadInput(`unknown ${noun} ${JSON.stringify(clip(name, 60))}; ${help}`);
}
