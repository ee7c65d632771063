/** Like `Promise.all`, but after a failure it waits for the others, so that none is still at work during a retry. */
export async function allToTheEnd<const Steps extends readonly unknown[]>(
  steps: Steps,
): Promise<{ -readonly [Index in keyof Steps]: Awaited<Steps[Index]> }> {
  await Promise.allSettled(steps);
  return Promise.all(steps);
}
