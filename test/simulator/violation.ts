class Violation extends Error {
  constructor(
    readonly promise: number,
    text: string,
  ) {
    super(`promise ${promise} is broken: ${text}`);
  }
}

export function ensure(condition: unknown, promise: number, text: string): asserts condition {
  if (!condition) throw new Violation(promise, text);
}
