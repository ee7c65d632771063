/** A flag with its value, or nothing. */
export function option(name: string, value: string | null): string[] {
  return value === null ? [] : [name, value];
}
