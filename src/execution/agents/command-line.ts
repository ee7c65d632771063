/** A flag with its value, or nothing. */
export function option(name: string, value: string | null): string[] {
  return value === null ? [] : [name, value];
}

/** For a program that has no way to take the house rules apart from its prompt. */
export function rulesThenPrompt(prompt: string, houseRules: string): string {
  return `${houseRules}\n\n---\n\n${prompt}`;
}
