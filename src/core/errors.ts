/** Bad usage, input or configuration. Nothing was changed. */
export class BadInput extends Error {
  override readonly name = 'BadInput';
}

/** The request made sense, but cannot be carried out as things stand. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For a value that an earlier step has set. Its absence is a bug in heeler. */
export function required<Value>(value: Value | null | undefined, what: string): Value {
  if (value === null || value === undefined) throw new Error(`${what} is missing`);
  return value;
}
