import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { TaskDetail } from '../../../../contract/views.ts';
import { duration } from '../../../../core/text/format.ts';
import { queries } from '../../data/queries.ts';
import { CheckResult, Evidence } from '../../parts/evidence.tsx';
import { Badge, Cost, Elapsed, LastSign, Resumption, WithCode } from '../../parts/labels.tsx';
import { Section } from '../../parts/layout.tsx';
import { Output, Prose } from '../../parts/output.tsx';
import { type Run, runsOf } from '../../text/attempts.ts';
import { dateAndTime, inWords, number, waitInWords, who } from '../../text/words.ts';
import { Chain, Facts } from './facts.tsx';

type Props = { task: TaskDetail };

function Now({ id }: { id: string }): ReactNode {
  const working = useQuery(queries.activity()).data?.working.find((task) => task.id === id);
  return (
    working && (
      <div className="callout busy">
        <strong>Now</strong>
        <p className="doing">{working.doing}</p>
        {working.last_sign_at && (
          <p>
            Last sign of life: <LastSign at={working.last_sign_at} />
          </p>
        )}
      </div>
    )
  );
}

function Standing({ task }: Props): ReactNode {
  const { id, state, reason, detail, resume_at, next, ended_at } = task;
  if (!detail) return ended_at === null && <Now id={id} />;
  return (
    <div className={`callout ${state === 'escalated' ? 'bad' : 'warn'}`}>
      <strong>{inWords(reason ?? state)}</strong>
      {ended_at ? (
        <Output text={detail} keep="start" plain />
      ) : (
        <p>
          <WithCode text={waitInWords(detail)} />
        </p>
      )}
      {resume_at && (
        <p>
          It <Resumption of={task} />.
        </p>
      )}
      {state === 'escalated' && <p className="mono">Next: {next}</p>}
    </div>
  );
}

function Attempt({ run }: { run: Run }): ReactNode {
  return (
    <li className="attempt">
      <h3>
        <Link href={run.href} className="id">
          {run.name}
        </Link>
        <Badge tone={run.tone}>{run.label}</Badge>
      </h3>
      <p className="byline">
        <span>{who(run)}</span>
        <span>{dateAndTime(run.started_at)}</span>
        <span>
          {run.ended_at ? (
            duration(Date.parse(run.ended_at) - Date.parse(run.started_at))
          ) : (
            <Elapsed since={run.started_at} />
          )}
        </span>
        <span>
          <Cost of={run} unknown="cost unknown" />
        </span>
        {run.tokens && <span>{number(run.tokens.input + run.tokens.output)} tokens</span>}
        {run.resumed && <span>resumed</span>}
        {run.failed_edit_warnings > 0 && <span>three edits in a row failed</span>}
      </p>
      {run.question && (
        <blockquote>
          <Output text={run.question} keep="start" plain />
        </blockquote>
      )}
      {run.evidence && <Output text={run.evidence} lines={4} />}
      {run.recovery && <p className="muted">heeler: {run.recovery}</p>}
    </li>
  );
}

export function Overview({ task }: Props): ReactNode {
  const { summary, checks, messages, prompt, history } = task;
  const runs = runsOf(task);
  return (
    <div className="with-aside">
      <div className="stack">
        <Standing task={task} />
        {summary && (
          <Section title="The agent says">
            <div className="card padded">
              <Prose text={summary} />
            </div>
          </Section>
        )}
        <Section title="Checks" count={checks.length}>
          <div className="card list">
            {checks.length === 0 && <p className="muted">No check is configured, so the result is unchecked.</p>}
            {checks.map((check) => (
              <CheckResult key={`${check.name} ${check.run}`} check={check} />
            ))}
          </div>
        </Section>
        {(task.proof || task.evidence.doubts.length > 0) && (
          <Section title="Evidence">
            <div className="card list">
              <Evidence task={task} />
            </div>
          </Section>
        )}
        {runs.length > 0 && (
          <Section title="Attempts" count={runs.length}>
            <ol className="card list">
              {runs.map((run) => (
                <Attempt key={run.name + run.started_at} run={run} />
              ))}
            </ol>
          </Section>
        )}
        {messages.length > 0 && (
          <Section title="Messages" count={messages.length}>
            <ol className="card list">
              {[...messages.entries()].map(([place, { text, heard_by }]) => (
                <li key={place}>
                  <Output text={text} keep="start" plain />
                  <p className="muted">{heard_by ? `Given to ${heard_by}` : 'Not given to an agent yet'}</p>
                </li>
              ))}
            </ol>
          </Section>
        )}
        <Section title="Prompt">
          <div className="card padded">
            <Output text={prompt} keep="start" plain />
          </div>
        </Section>
        {history.length > 0 && (
          <Section title="History">
            <div className="card flush">
              <Output text={history.map(({ at, text }) => `${dateAndTime(at)}  ${text}`).join('\n')} />
            </div>
          </Section>
        )}
      </div>
      <div className="stack">
        <Facts task={task} />
        <Chain id={task.id} />
      </div>
    </div>
  );
}
