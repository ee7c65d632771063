import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import type { TaskDetail } from '../../../../contract/views.ts';
import { queries } from '../../data/queries.ts';
import { Acknowledge, TaskActions } from '../../parts/actions.tsx';
import { TaskBadge } from '../../parts/labels.tsx';
import { Loaded, PageHead } from '../../parts/layout.tsx';
import { Conversation } from './conversation.tsx';
import { TaskDiff } from './diff.tsx';
import { Overview } from './overview.tsx';
import { Audit, Report } from './records.tsx';

const TABS = {
  overview: { name: 'Overview', View: Overview },
  conversation: { name: 'Conversation', View: Conversation },
  diff: { name: 'Diff', View: TaskDiff },
  report: { name: 'Report', View: Report },
  audit: { name: 'Audit', View: Audit },
};

function Task({ task, tab }: { task: TaskDetail; tab: string }): ReactNode {
  if (!Object.hasOwn(TABS, tab)) return <Redirect to={`/tasks/${task.id}`} replace />;
  const { View } = TABS[tab as keyof typeof TABS];
  const open = task.notices.filter(({ state }) => state === 'pending' || state === 'delivered');
  const above = (
    <p className="crumbs">
      <Link href="/tasks">Tasks</Link> / <span className="id">{task.id}</span> <TaskBadge task={task} />
    </p>
  );
  return (
    <>
      <PageHead title={task.title} above={above}>
        <div className="buttons">
          <TaskActions task={task} choices={task.choices} lead={task.state === 'escalated' ? 'retry' : undefined} />
          {open.length > 0 && <Acknowledge notices={open} />}
        </div>
      </PageHead>
      <nav className="tabs" aria-label="Parts of the task">
        {Object.entries(TABS).map(([key, { name }]) => (
          <Link
            key={key}
            href={`/tasks/${task.id}${key === 'overview' ? '' : `/${key}`}`}
            aria-current={key === tab ? 'page' : undefined}
          >
            {name}
          </Link>
        ))}
      </nav>
      <View task={task} />
    </>
  );
}

export function TaskPage({ id, tab = 'overview' }: { id: string; tab?: string }): ReactNode {
  const query = useQuery(queries.task(id));
  return (
    <>
      {query.error && !query.data && <PageHead title={id} />}
      <Loaded query={query}>{(task) => <Task task={task} tab={tab} />}</Loaded>
    </>
  );
}
