import type { Verdict } from '../../core/task/task.ts';
import { clip } from '../../core/text/format.ts';
import { lastLineOf, parseJson } from '../../platform/system/text.ts';

export const VERDICT_SCHEMA = {
  type: 'object',
  properties: { verdict: { type: 'string', enum: ['pass', 'fail'] }, reason: { type: 'string' } },
  required: ['verdict', 'reason'],
};

/** Reads the reviewer's structured answer or else its last line. Null if that is not a valid verdict. */
export function readVerdict(structured: unknown, text: string): Verdict | null {
  const lastLine = lastLineOf(text.trim().replace(/\n```$/, ''));
  const { verdict, reason } = (structured ?? parseJson(lastLine) ?? {}) as Record<string, unknown>;
  if (verdict !== 'pass' && verdict !== 'fail') return null;
  return { verdict, reason: typeof reason === 'string' ? clip(reason, 8_000) : '' };
}
