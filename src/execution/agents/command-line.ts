/** A flag with its value, or nothing. */
export function option(name: string, value: string | null): string[] {
  return value === null ? [] : [name, value];
}

/** For a program that cannot take the house rules separately from the prompt. */
export function rulesThenPrompt(prompt: string, houseRules: string): string {
  return `${houseRules}\n\n---\n\n${prompt}`;
}
