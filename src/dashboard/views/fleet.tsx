import { useQuery } from '@tanstack/react-query';
import { Moon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Shape } from '../data/api.ts';
import { queries } from '../data/queries.ts';
import { PauseButton } from '../parts/actions.tsx';
import { Badge, Countdown, Elapsed, IdLink, LastSign, WithCode } from '../parts/labels.tsx';
import { Empty, Loaded, PageHead, Section } from '../parts/layout.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { ADDED, AGENT, COST, STATE, TASK } from '../parts/task-columns.tsx';
import { inWords, number } from '../text/words.ts';

const MOST_IDS = 3;

const WORKING: Column<Shape<'Working'>>[] = [
  TASK,
  {
    name: 'Doing now',
    className: 'wide',
    cell: ({ doing }) => (
      <span className="doing" title={doing}>
        {doing}
      </span>
    ),
  },
  STATE,
  AGENT,
  { name: 'Sign of life', className: 'steady', cell: ({ last_sign_at }) => <LastSign at={last_sign_at} /> },
  {
    name: 'Time',
    className: 'figure steady',
    cell: ({ started_at }) => started_at && <Elapsed since={started_at} />,
  },
  COST,
];

const WAITING: Column<Shape<'Activity'>['queue']['first'][number]>[] = [
  TASK,
  {
    name: 'Why it waits',
    className: 'wide',
    cell: ({ waits_for, resume_at }) => (
      <>
        <WithCode text={waits_for} />
        {resume_at && (
          <span className="muted">
            {' · goes on '}
            <Countdown to={resume_at} />
          </span>
        )}
      </>
    ),
  },
  STATE,
  AGENT,
  ADDED,
];

function Member(props: { name: ReactNode; badge: ReactNode; children: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <li className="card member">
      <div>
        <h3>
          {props.name} {props.badge}
        </h3>
        <p className="muted">{props.children}</p>
      </div>
      {props.action}
    </li>
  );
}

function Agent({ name, paused, resume_at, evidence, running }: Shape<'Status'>['agents'][number]): ReactNode {
  const [tone, words] = paused
    ? ['warn', `Paused: ${inWords(paused).toLowerCase()}`]
    : running > 0
      ? ['busy', 'Working']
      : ['quiet', 'Idle'];
  // These end when the setting or the disk changes, and not on a word.
  const canAct = paused !== 'budget' && paused !== 'low_disk';
  return (
    <Member
      name={name}
      badge={<Badge tone={tone}>{words}</Badge>}
      action={canAct && <PauseButton agent={name} isPaused={paused !== null} />}
    >
      {number(running)} running
      {resume_at && (
        <>
          {' · goes on '}
          <Countdown to={resume_at} />
        </>
      )}
      {evidence && (
        <span className="doing" title={evidence}>
          {evidence}
        </span>
      )}
    </Member>
  );
}

function Team({ name, state, tasks }: Shape<'Status'>['teams'][number]): ReactNode {
  return (
    <Member
      name={<Link href={`/tasks?team=${encodeURIComponent(name)}`}>{name}</Link>}
      badge={<Badge tone={state === 'busy' ? 'busy' : 'quiet'}>{inWords(state)}</Badge>}
    >
      <span className="ids">
        {tasks.length === 0 && 'No task at work'}
        {tasks.slice(0, MOST_IDS).map((id) => (
          <IdLink key={id} id={id} />
        ))}
        {tasks.length > MOST_IDS && `and ${tasks.length - MOST_IDS} more`}
      </span>
    </Member>
  );
}

export function Fleet(): ReactNode {
  const [status, activity] = [useQuery(queries.status()), useQuery(queries.activity())];
  return (
    <>
      <PageHead title="Fleet">
        {status.data && <PauseButton isPaused={status.data.agents.every(({ paused }) => paused)} />}
      </PageHead>
      <Loaded query={status}>
        {({ agents, teams }) => (
          <>
            <Section title="Agents">
              <ul className="members">
                {agents.map((agent) => (
                  <Agent key={agent.name} {...agent} />
                ))}
              </ul>
            </Section>
            {teams.length > 0 && (
              <Section title="Teams">
                <ul className="members">
                  {teams.map((team) => (
                    <Team key={team.name} {...team} />
                  ))}
                </ul>
              </Section>
            )}
          </>
        )}
      </Loaded>
      <Loaded query={activity}>
        {({ working, queue }) => (
          <>
            <Section
              title="At work"
              count={working.length}
              aside={status.data && `up to ${status.data.concurrency} at once`}
            >
              {working.length > 0 ? (
                <Table columns={WORKING} rows={working} keyOf={({ id }) => id} />
              ) : (
                <Empty icon={Moon} title="No task is at work" />
              )}
            </Section>
            {queue.total > 0 && (
              <Section title="Queue" count={queue.total}>
                <Table columns={WAITING} rows={queue.first} keyOf={({ id }) => id} />
                {queue.total > queue.first.length && (
                  <p className="more">
                    The first {queue.first.length} of {number(queue.total)}.
                    <Link href="/tasks?state=queued,waiting">See them all</Link>
                  </p>
                )}
              </Section>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
