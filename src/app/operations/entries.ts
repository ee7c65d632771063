import * as z from 'zod/mini';
import { durationMs } from '../../contract/duration.ts';
import { LIMITS, tooLarge } from '../../contract/limits.ts';
import { NewTask } from '../../contract/new-task.ts';
import { table } from '../../contract/values.ts';
import { BadInput, messageOf } from '../../core/errors.ts';
import { parseToml, validate } from '../../platform/config/validate.ts';

type RawEntry = Record<string, unknown>;

export interface Entry extends Omit<NewTask, 'check' | 'after' | 'timeout'> {
  check?: string[];
  after?: string[];
  timeout?: number;
  /** Names the entry in messages. Empty for a single task. */
  label: string;
}

export function readEntry(raw: RawEntry, label: string): Entry {
  // A flag's name has hyphens where a key has underscores.
  const keys = Object.entries(raw).map(([key, value]) => [key.replaceAll('-', '_'), value ?? undefined]);
  const { check = [], after = [], timeout = '', ...rest } = validate(NewTask, Object.fromEntries(keys), label);
  const entry = {
    ...rest,
    check: [check].flat(),
    after: [after].flat(),
    timeout: durationMs(timeout) ?? undefined,
    label,
  };
  return within(entry, () => {
    if (entry.prompt.trim() === '') throw new BadInput('the prompt is empty');
    if (entry.prompt.includes('\0')) throw new BadInput('the prompt holds a NUL character, so it is not text');
    if (Buffer.byteLength(entry.prompt) > LIMITS.promptBytes) throw tooLarge('the prompt', LIMITS.promptBytes);
    return entry;
  });
}

/** Names the entry in any complaint about it. */
export function within<Result>({ label }: Entry, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof BadInput && label ? new BadInput(`${label}: ${error.message}`) : error;
  }
}

const planSchema = table({
  tasks: z.array(z.record(z.string(), z.unknown(), 'must be a table'), 'must be a list of tasks'),
});

/** `defaults` are the flags given beside `--plan`. They hold for each entry that does not say otherwise. */
export function readPlan({ file, text }: { file: string; text: string }, defaults: RawEntry): Entry[] {
  const isJson = /\.json$/i.test(file) || (!/\.toml$/i.test(file) && text.trimStart().startsWith('{'));
  const { tasks } = validate(planSchema, isJson ? parsePlanJson(text, file) : parseToml(text, file), file);
  if (tasks.length === 0) throw new BadInput(`${file} holds no tasks`);
  if (tasks.length > LIMITS.planTasks) throw new BadInput(`${file} holds ${tasks.length} tasks: the limit is 10,000`);
  return tasks.map((raw, index) =>
    readEntry(
      { ...defaults, ...((raw.read_only ?? raw['read-only']) ? { merge: false } : {}), ...raw },
      `${file}, task ${index + 1}${typeof raw.id === 'string' ? ` (${raw.id.slice(0, 80)})` : ''}`,
    ),
  );
}

function parsePlanJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new BadInput(`${file} is not valid JSON: ${messageOf(error)}`);
  }
}
