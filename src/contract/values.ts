import * as z from 'zod/mini';
import { DURATION_HELP, durationMs } from './duration.ts';

export function described<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  return schema.check(z.describe(description));
}

export function option<Schema extends z.ZodMiniType>(schema: Schema, description: string): z.ZodMiniOptional<Schema> {
  return described(z.optional(schema), description);
}

const durationText = z.string(DURATION_HELP).check(z.refine((text) => durationMs(text) !== null, DURATION_HELP));
export const lastingText = durationText.check(
  z.refine((text) => durationMs(text) !== 0, 'must be longer than nothing'),
);

const asMilliseconds = z.transform((text: string) => durationMs(text) ?? 0);

/** Written as text, read as milliseconds. */
export const duration = z.pipe(durationText, asMilliseconds);
export const longerThanNothing = z.pipe(lastingText, asMilliseconds);

export const anyText = z.string('must be text in quotes');
export const text = anyText.check(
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
