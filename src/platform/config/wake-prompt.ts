import { BadInput } from '../../core/errors.ts';
import { listed } from '../../core/text/format.ts';

/** What a wake's prompt stays under. */
export const WAKE_PROMPT_LIMIT = 500;
const PLACEHOLDER = /\{(\w+)\}/g;

/** What a prompt can name. */
export type WakeFacts = Record<'tasks' | 'reports', string[]>;

export function checkWakePrompt(template: string, where: string): void {
  if (template.length >= WAKE_PROMPT_LIMIT)
    throw new BadInput(`${where} must be under ${WAKE_PROMPT_LIMIT} characters: put the rest in a file, and name that`);
  if (template.startsWith('--')) throw new BadInput(`${where} must not start with "--", or cokacdir would drop it`);
  const unknown = template.match(PLACEHOLDER)?.find((name) => name !== '{tasks}' && name !== '{reports}');
  if (unknown) throw new BadInput(`${where} holds ${unknown}; heeler fills in only {tasks} and {reports}`);
}

/** Fills the template in, with as many items of each list as fit in `room` characters, and at least one. */
export function fillWakePrompt(template: string, facts: WakeFacts, room: number): string {
  for (let most = Math.max(facts.tasks.length, facts.reports.length); ; most--) {
    const text = template.replace(PLACEHOLDER, (_, name: keyof WakeFacts) => listed(facts[name], most) || '-');
    if (text.length <= room || most <= 1) return text;
  }
}
