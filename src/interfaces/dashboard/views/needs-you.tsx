import { useQuery } from '@tanstack/react-query';
import { CircleCheckBig, Hourglass } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import type { Attention } from '../../../contract/views.ts';
import { plural } from '../../../core/text/format.ts';
import { queries } from '../data/queries.ts';
import { Acknowledge } from '../parts/actions.tsx';
import { RepoFilter, useRepo } from '../parts/filters.tsx';
import { Alert, Empty, Loaded, PageHead, Section } from '../parts/layout.tsx';
import { number } from '../text/words.ts';
import { AtWork, Glance, Summaries } from './glance.tsx';
import { Blocker, Escalation, Success } from './inbox-item.tsx';

const LIMITS = { first: 20, most: 1_000 };

export function NeedsYou(): ReactNode {
  const [limit, setLimit] = useState(LIMITS.first);
  const repo = useRepo();
  const query = useQuery(queries.attention(limit, repo));
  const warnings = useQuery(queries.status()).data?.warnings ?? [];
  const more = ({ total, oldest }: Attention['done']): ReactNode =>
    total > oldest.length && (
      <p className="more">
        The oldest {number(oldest.length)} of {number(total)}.
        {limit < LIMITS.most && (
          <button type="button" onClick={() => setLimit(Math.min(limit * 5, LIMITS.most))}>
            Show more
          </button>
        )}
      </p>
    );
  return (
    <>
      <PageHead title="Needs you">
        <RepoFilter />
      </PageHead>
      {warnings.map((warning) => (
        <Alert key={warning} tone="warn" text={warning} />
      ))}
      <Glance attention={query.data} />
      <div className="with-aside">
        <div className="stack">
          <Loaded query={query}>
            {({ decisions, done, escalated_tasks }) => (
              <>
                <Section
                  title="Decisions"
                  count={decisions.total}
                  aside={
                    escalated_tasks > 0 && (
                      <Link href={`/tasks?${new URLSearchParams({ state: 'escalated', ...(repo && { repo }) })}`}>
                        {plural(escalated_tasks, 'escalated task')}
                      </Link>
                    )
                  }
                >
                  {decisions.total === 0 && escalated_tasks > 0 && (
                    <Empty icon={Hourglass} title={`${plural(escalated_tasks, 'task')} still escalated`}>
                      Acknowledging settles nothing: an escalated task waits until you retry, accept or cancel it.
                    </Empty>
                  )}
                  {decisions.total + escalated_tasks === 0 && (
                    <Empty icon={CircleCheckBig} title="Nothing waits for a decision">
                      A task that escalates, an agent that pauses or a merge that is blocked shows here at once.
                    </Empty>
                  )}
                  <div className="inbox-items">
                    {decisions.oldest.map(({ task, ...item }) =>
                      task && item.notice.kind === 'escalated' ? (
                        <Escalation key={item.notice.id} item={{ ...item, task }} />
                      ) : (
                        <Blocker key={item.notice.id} item={{ ...item, task }} />
                      ),
                    )}
                  </div>
                  {more(decisions)}
                </Section>
                {done.total > 0 && (
                  <Section
                    title="Done"
                    count={done.total}
                    aside={
                      done.total > 1 && (
                        <Acknowledge
                          notices={done.oldest.map(({ notice }) => notice)}
                          label={`Acknowledge these ${done.oldest.length}`}
                        />
                      )
                    }
                  >
                    <ul className="card list">
                      {done.oldest.map((item) => (
                        <Success key={item.notice.id} item={item} />
                      ))}
                    </ul>
                    {more(done)}
                  </Section>
                )}
              </>
            )}
          </Loaded>
        </div>
        <div className="stack">
          <Summaries repo={repo} />
          <AtWork />
        </div>
      </div>
    </>
  );
}
