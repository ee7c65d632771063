import { CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckView } from '../../../contract/views.ts';
import { isFailure } from '../../../core/task/checks.ts';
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
