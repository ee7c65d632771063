import * as z from 'zod/mini';
import { DURATION_HELP, durationMs } from './duration.ts';

/** Written as text, read as milliseconds. */
export const duration = z.pipe(
  z.string(DURATION_HELP).check(z.refine((text) => durationMs(text) !== null, DURATION_HELP)),
  z.transform((text) => durationMs(text) as number),
);

export const longerThanNothing = duration.check(z.refine((ms) => ms > 0, 'must be longer than nothing'));

export const text = z.string('must be text in quotes').check(
  z.refine((value) => value.trim() !== '', 'must not be empty'),
  z.refine((value) => !value.includes('\0'), 'must not hold a NUL character'),
);
export const flag = z.boolean('must be true or false');
export const integer = z.int('must be a whole number');
export const count = integer.check(z.minimum(1, 'must be 1 or more'));
export const dollars = z.number('must be a number of dollars').check(z.positive('must be more than 0'));
export const textList = z.array(text, 'must be a list, such as ["a", "b"]');

export function oneOf<const Choices extends readonly string[]>(
  choices: Choices,
): z.ZodMiniEnum<z.util.ToEnum<Choices[number]>> {
  return z.enum(choices, `must be one of ${choices.map((choice) => `"${choice}"`).join(', ')}`);
}

export function table<Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    // The right keys travel with the issue, so that the nearest can be suggested.
    error: (issue) => (issue.code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : 'must be a table'),
  });
}
