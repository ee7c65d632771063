import { useQuery } from '@tanstack/react-query';
import { Moon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Activity, Status, Working } from '../../../contract/views.ts';
import { queries } from '../data/queries.ts';
import { PauseButton } from '../parts/actions.tsx';
import { Elapsed, LastSign, Resumption, WithCode } from '../parts/labels.tsx';
import { Empty, Loaded, PageHead, Section } from '../parts/layout.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { ADDED, AGENT, COST, STATE, TASK } from '../parts/task-columns.tsx';
import { number, waitInWords } from '../text/words.ts';
import { Agent, Host, Members, Team } from './members.tsx';

const WORKING: Column<Working>[] = [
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

const WAITING: Column<Activity['queue']['first'][number]>[] = [
  TASK,
  {
    name: 'Why it waits',
    className: 'wide',
    cell: ({ waits_for, ...task }) => (
      <>
        <WithCode text={waitInWords(waits_for)} />
        {task.resume_at && (
          <span className="muted">
            {' · '}
            <Resumption of={task} />
          </span>
        )}
      </>
    ),
  },
  STATE,
  AGENT,
  ADDED,
];

function slotsOf({ hosts, concurrency }: Status): number {
  const open = hosts.filter(({ state }) => state === 'up');
  return hosts.length > 0 ? open.reduce((slots, host) => slots + host.concurrency, 0) : concurrency;
}

export function Fleet(): ReactNode {
  const [status, activity] = [useQuery(queries.status()), useQuery(queries.activity())];
  return (
    <>
      <PageHead title="Fleet">
        {status.data && <PauseButton isPaused={status.data.agents.every(({ paused }) => paused)} />}
      </PageHead>
      <Loaded query={status}>
        {({ hosts, agents, teams }) => (
          <>
            <Members title="Hosts" items={hosts} as={Host} />
            <Members title="Agents" items={agents} as={Agent} />
            <Members title="Teams" items={teams} as={Team} />
          </>
        )}
      </Loaded>
      <Loaded query={activity}>
        {({ working, queue }) => (
          <>
            <Section
              title="At work"
              count={working.length}
              aside={status.data && `up to ${slotsOf(status.data)} at once`}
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
