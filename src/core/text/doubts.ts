import type { Assessment, Doubt, TestEdit } from '../gate/assessment.ts';
import type { Run } from '../gate/trial.ts';
import { excerpt } from './failures.ts';
import { indent, oneLine } from './format.ts';

const MOST_SHOWN = 5;
const CLEARED = { changes_tests: 'meant to change, by --changes-tests', reviewer: 'cleared by the reviewer' };

/** The edits of the tests that fail or, if none of those was edited, the first of all the edits. */
export function describeEdits(edits: TestEdit[], failingTests: string[]): string[] {
  const ofFailing = edits.filter(({ test }) => test !== null && failingTests.some((name) => name.includes(test)));
  return (ofFailing.length > 0 ? ofFailing : edits)
    .slice(0, MOST_SHOWN)
    .flatMap(({ path, test, before, after }) => [
      test === null ? path : `${path}: ${test}`,
      ...before.map((line) => `- ${line}`),
      ...after.map((line) => `+ ${line}`),
    ]);
}

export function describeFailures({ tests, output }: Run): string[] {
  const explained = tests?.failures.filter(({ message }) => message).slice(0, MOST_SHOWN) ?? [];
  const lines = explained.map(({ name, message }) => `${name}: ${message}`);
  return ['Without those changes, on the new code:', indent(lines.join('\n') || excerpt(output), '  ')];
}

export function proofLine({ kind, detail }: NonNullable<Assessment['proof']>): string {
  return `${kind.replace('_', ' ')} (${oneLine(detail, 400)})`;
}

export function doubtLine({ text, clearedBy }: Pick<Doubt, 'text' | 'clearedBy'>): string {
  return oneLine(text, 400) + (clearedBy ? ` (${CLEARED[clearedBy]})` : '');
}

/** For a notice or a terminal. Lines of tests and of their output are marked as quotations. */
export function assessmentLines({ proof, doubts, untried }: Assessment, mostDoubts = MOST_SHOWN): string[] {
  return [
    ...(proof ? [`Proof: ${proofLine(proof)}`] : []),
    ...doubts
      .slice(0, mostDoubts)
      .flatMap((doubt) => [`Doubt: ${doubtLine(doubt)}`, ...(doubt.detail ? [indent(doubt.detail, '  | ')] : [])]),
    ...(doubts.length > mostDoubts ? [`And ${doubts.length - mostDoubts} more doubts.`] : []),
    ...untried.map((trial) => `Not tried: ${trial}`),
  ];
}
