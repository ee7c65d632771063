import { CircleAlert, CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckView, EvidenceView, TaskView } from '../../../contract/views.ts';
import { isFailure } from '../../../core/task/checks.ts';
import { doubtLine } from '../../../core/text/doubts.ts';
import { excerpt } from '../../../core/text/failures.ts';
import { plural } from '../../../core/text/format.ts';
import { inWords } from '../text/words.ts';
import { Output } from './output.tsx';

export function hasFailed({ status }: CheckView): boolean {
  return status !== 'not_run' && isFailure({ status });
}

export function CheckResult({ check }: { check: CheckView }): ReactNode {
  const { name, run, dir, status, failures, output } = check;
  const [Icon, tone] = hasFailed(check)
    ? [CircleX, 'bad']
    : status === 'passed'
      ? [CircleCheck, 'good']
      : [CircleDashed, 'quiet'];
  return (
    <div className="check">
      <p className={tone}>
        <Icon size={16} />
        <span>
          <strong>{name}</strong>{' '}
          <span className="muted">
            {inWords(status).toLowerCase()}
            {failures > 0 && ` · ${plural(failures, 'failure')} in all`}
          </span>
        </span>
        {run && run !== name && <code>{run}</code>}
        {dir && <span className="muted">in {dir}</span>}
      </p>
      {output && <Output text={output} preview={excerpt(output)} />}
    </div>
  );
}

const PROOF_LOOKS = {
  shown: [CircleCheck, 'good'],
  not_shown: [CircleAlert, 'warn'],
  not_applicable: [CircleDashed, 'quiet'],
} as const;

export function Doubts({ doubts }: Pick<EvidenceView, 'doubts'>): ReactNode {
  return doubts.map(({ text, detail, cleared_by }) => (
    <div className="check" key={text}>
      <p className={cleared_by ? 'quiet' : 'warn'}>
        <CircleAlert size={16} />
        <span>{doubtLine({ text, clearedBy: cleared_by ?? undefined })}</span>
      </p>
      {detail && <Output text={detail} keep="start" lines={14} />}
    </div>
  ));
}

/** What the trials after the checks have shown. */
export function Evidence({ task: { proof, evidence } }: { task: TaskView }): ReactNode {
  const [Icon, tone] = PROOF_LOOKS[proof ?? 'not_applicable'];
  return (
    <>
      {proof && (
        <div className="check">
          <p className={tone}>
            <Icon size={16} />
            <span>
              <strong>{inWords(proof)}</strong> <span className="muted">{evidence.proof_detail}</span>
            </span>
          </p>
        </div>
      )}
      <Doubts doubts={evidence.doubts} />
      {evidence.not_tried.map((trial) => (
        <p className="muted" key={trial}>
          Not tried: {trial}
        </p>
      ))}
    </>
  );
}
