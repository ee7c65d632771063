import { clip, tail } from './format.ts';

const FAILURE =
  /\b(FAIL(ED|URE)?|ERROR|[A-Za-z]*Error\b|error\b|not ok|panic(ked)?|Traceback|[Aa]ssert(ion)?|[Ee]xpected|failed)\b|[✗✕×✖●]/;
const SUCCESS = /^\s*([✓✔√]|ok\b|PASS)|(\.\.\. ok|PASSED)\b|\b0 (failed|errors?)\b/;

export function namesFailure(line: string): boolean {
  const start = line.slice(0, 500);
  return FAILURE.test(start) && !SUCCESS.test(start);
}

/** A few lines for a notice: the first that name a failure, and the last. */
export function excerpt(output: string): string {
  const lines = output.trim().split('\n');
  const failures = lines.length > 6 ? lines.slice(0, -1).filter(namesFailure).slice(0, 5) : [];
  if (failures.length === 0) return tail(output.trim(), 500);
  return [...failures, lines.at(-1) ?? ''].map((line) => clip(line.trim(), 140)).join('\n');
}
