import { durationMs } from '../../contract/duration.ts';
import { LIMITS, tooLarge } from '../../contract/limits.ts';
import { NewTask } from '../../contract/new-task.ts';
import { BadInput } from '../../core/errors.ts';
import type { IssueLink } from '../../core/forge/issue.ts';
import { validate } from '../../platform/config/validate.ts';

export type RawEntry = Record<string, unknown>;

export interface Entry extends Omit<NewTask, 'check' | 'after' | 'timeout'> {
  check?: string[];
  after?: string[];
  timeout?: number;
  /** For a plan's entry with no id of its own: the one that it gets whenever that plan is added. */
  derivedId?: string;
  issue?: IssueLink;
  /** Names the entry in messages. Empty for a single task. */
  label: string;
}

export function readEntry(raw: RawEntry, label: string): Entry {
  // A flag's name has hyphens where a key has underscores.
  const keys = Object.entries(raw).map(([key, value]) => [key.replaceAll('-', '_'), value ?? undefined]);
  const { check = [], after = [], timeout = '', ...rest } = validate(NewTask, Object.fromEntries(keys), label);
  return withCheckedPrompt({
    ...rest,
    check: [check].flat(),
    after: [after].flat(),
    timeout: durationMs(timeout) ?? undefined,
    label,
  });
}

export function withCheckedPrompt(entry: Entry): Entry {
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
