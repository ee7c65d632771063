/** Bad usage, input or configuration. Nothing was changed. */
export class BadInput extends Error {
  override readonly name = 'BadInput';
}

/** The request made sense, but cannot be carried out as things stand. */
export class Refusal extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
