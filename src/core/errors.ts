/** Bad usage, input or configuration. Nothing was changed. */
export class BadInput extends Error {
  override readonly name = 'BadInput';
}

/** The request made sense, but cannot be carried out as things stand. */
export class Refusal extends Error {}

/** Never empty. A connection that fails on each of several addresses has no message of its own. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const parts = error instanceof AggregateError ? error.errors.map(messageOf) : [];
  return error.message || parts.join('; ') || error.name;
}

/** For a value that an earlier step has set. Its absence is a bug in heeler. */
export function required<Value>(value: Value | null | undefined, what: string): Value {
  if (value === null || value === undefined) throw new Error(`${what} is missing`);
  return value;
}
