import { isWithin, realPath } from './paths.ts';

/** What a confined run may do at a path and beneath it. The nearest rule counts; with none, the run may only read. */
export interface Rule {
  /** Absolute, with no symbolic link in it. */
  path: string;
  /** `private` is an empty folder that only this run sees. */
  access: 'write' | 'read' | 'hidden' | 'private';
}

export function rulesFor(access: Rule['access'], paths: string[]): Rule[] {
  return paths.map((path) => ({ path: realPath(path), access }));
}

/** Outer rules come first. Of two rules for one path, the later one stays. */
export function ordered(rules: Rule[]): Rule[] {
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);
}

/** `rules` must be ordered. */
export function ruleAt(rules: Rule[], path: string): Rule | undefined {
  return rules.findLast((rule) => isWithin(path, rule.path));
}
