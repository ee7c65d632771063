import { BadInput } from '../core/errors.ts';

const MiB = 1024 * 1024;

export const LIMITS = {
  promptBytes: 4 * MiB,
  planBytes: 64 * MiB,
  planTasks: 10_000,
  messageCharacters: 8_000,
  hookBytes: 16 * MiB,
};

export function tooLarge(what: string, limitBytes: number): BadInput {
  return new BadInput(`${what} is too large: the limit is ${limitBytes / MiB} MiB`);
}
