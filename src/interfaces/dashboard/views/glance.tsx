import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Attention, StatsRow } from '../../../contract/views.ts';
import { costText, dollars, plural } from '../../../core/text/format.ts';
import { summaryLine } from '../../../core/text/summary.ts';
import { queries } from '../data/queries.ts';
import { RepoName } from '../parts/filters.tsx';
import { Cost, LastSign } from '../parts/labels.tsx';
import { Loaded, Section, Tile } from '../parts/layout.tsx';
import { AT_WORK, WAITING } from '../text/states.ts';
import { number, sum, who } from '../text/words.ts';

const MOST_AT_WORK = 6;

export const DONE = ['PASS', 'UNCHECKED', 'ACCEPTED'];

/** The cost of a range of days: zero with no attempts, and unknown if no attempt reported one. */
export function TotalCost({ row }: { row: StatsRow }): ReactNode {
  return <Cost of={row.attempts > 0 ? row : { cost_usd: 0 }} />;
}

/** The four summary tiles of the start page. */
export function Glance({ attention }: { attention?: Attention }): ReactNode {
  const { data: status } = useQuery(queries.status());
  const total = useQuery(queries.stats('1d')).data?.total;
  const decisions = attention?.decisions.total;
  const paused = status?.agents.filter((agent) => agent.paused).length;
  return (
    <div className="tiles">
      <Tile label="To decide" value={decisions === undefined ? '…' : number(decisions)} tone={decisions ? 'bad' : ''}>
        {attention && `${number(attention.done.total)} done to acknowledge`}
      </Tile>
      <Link href="/fleet">
        <Tile label="At work" value={status ? number(sum(status.tasks, AT_WORK)) : '…'}>
          {status && `${number(sum(status.tasks, WAITING))} waiting`}
          {paused ? ` · ${plural(paused, 'agent')} paused` : ''}
        </Tile>
      </Link>
      <Link href="/timeline">
        <Tile label="Done since yesterday" value={total ? number(sum(total.outcomes, DONE)) : '…'}>
          {total && `${number(total.outcomes.escalated ?? 0)} escalated · ${plural(sum(total.causes), 'death')}`}
        </Tile>
      </Link>
      <Link href="/trends">
        <Tile label="Cost since yesterday" value={total ? <TotalCost row={total} /> : '…'}>
          {status &&
            `API keys today: ${costText(status.spent_today_usd, status.known_spent_today_usd)} of ${dollars(status.daily_budget_usd)}`}
        </Tile>
      </Link>
    </div>
  );
}

export function Summaries({ repo }: { repo?: string }): ReactNode {
  const summaries = useQuery(queries.summary(repo)).data ?? [];
  return (
    summaries.length > 0 && (
      <Section title="By repository">
        <ul className="card list">
          {summaries.map((summary) => (
            <li key={summary.repo} className="at-work">
              <Link href={`/tasks?${new URLSearchParams({ repo: summary.repo })}`}>
                <RepoName repo={summary.repo} />
              </Link>
              <span>{summaryLine(summary)}</span>
              <p className="byline">
                <Cost of={summary} unknown="cost unknown" />
              </p>
            </li>
          ))}
        </ul>
      </Section>
    )
  );
}

export function AtWork(): ReactNode {
  return (
    <Section title="At work" aside={<Link href="/fleet">The fleet</Link>}>
      <Loaded query={useQuery(queries.activity())}>
        {({ working }) => (
          <ul className="card list">
            {working.length === 0 && <li className="muted">No task is at work.</li>}
            {working.slice(0, MOST_AT_WORK).map(({ id, title, working_agent, host, doing, last_sign_at }) => (
              <li key={id} className="at-work">
                <Link href={`/tasks/${id}/conversation`} className="task-name">
                  <span className="title">{title}</span>
                </Link>
                <span className="doing">{doing}</span>
                <p className="byline">
                  <LastSign at={last_sign_at} />
                  <span>{who({ agent: working_agent, host })}</span>
                </p>
              </li>
            ))}
            {working.length > MOST_AT_WORK && (
              <li className="muted">and {number(working.length - MOST_AT_WORK)} more</li>
            )}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}
