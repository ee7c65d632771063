import * as z from 'zod/mini';
import { anyText, described, dollars, flag, integer, lastingText, option, table, text } from './values.ts';

const oneOrMore = z.union([text, z.array(text)], 'must be text, or a list of texts');

/** A task as it is asked for: by the flags of `add`, a plan's entry, an MCP call or an HTTP request. */
export type NewTask = z.infer<typeof NewTask>;
export const NewTask = table({
  prompt: described(anyText, 'All that the worker needs to know'),
  id: option(anyText, 'A short name; adding the same task again then does nothing'),
  title: option(
    text.check(z.regex(/^[^\r\n]{1,200}$/, 'must be one line of up to 200 characters')),
    'Its name, and the subject of its commit',
  ),
  agent: option(text, 'The agent that works on it'),
  team: option(text, 'The team that it belongs to'),
  check: option(oneOrMore, "Commands that prove the task is done, beside the repository's own checks"),
  after: option(oneOrMore, 'Tasks whose work it starts from'),
  merge: option(flag, 'Merge it into the target branch once it has passed'),
  read_only: option(flag, "A question: the agent's answer is the result"),
  changes_tests: option(flag, 'It is meant to change what existing tests expect'),
  priority: option(integer, 'Higher starts sooner'),
  target: option(text, 'A branch; by default, the current one'),
  host: option(text, 'Among several machines, the only one that may work on it'),
  timeout: option(lastingText, 'The running time after which it escalates, such as 90m'),
  budget_usd: option(dollars, 'The cost at which it escalates'),
});
