import { useQuery } from '@tanstack/react-query';
import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { InboxItem, TaskView } from '../../../contract/views.ts';
import { plural } from '../../../core/text/format.ts';
import { queries } from '../data/queries.ts';
import { Acknowledge, PauseButton, TaskActions } from '../parts/actions.tsx';
import { CheckResult, Doubts, hasFailed } from '../parts/evidence.tsx';
import { RepoName } from '../parts/filters.tsx';
import { Ago, Badge, Cost, IdLinks, Resumption, TaskBadge, WithCode } from '../parts/labels.tsx';
import { Output } from '../parts/output.tsx';
import { inWords, who } from '../text/words.ts';

const MOST_SHOWN = { checks: 2, followers: 5 };

function Byline({ task, children }: { task: TaskView; children?: ReactNode }): ReactNode {
  return (
    <p className="byline">
      <span className="id">{task.id}</span>
      <RepoName repo={task.repo} />
      <span>{who(task.attempts.at(-1) ?? task)}</span>
      <span>{plural(task.attempts.length, 'attempt')}</span>
      {task.attempts.length > 0 && (
        <span>
          <Cost of={task} unknown="cost unknown" />
        </span>
      )}
      {children}
    </p>
  );
}

function DiffLink({ task }: { task: TaskView }): ReactNode {
  return (
    task.changed_files.length > 0 && (
      <Link href={`/tasks/${task.id}/diff`} className="button">
        <FileDiff size={14} /> Diff
      </Link>
    )
  );
}

/** Why a task escalated, with all that a decision needs. */
export function Escalation({ item }: { item: InboxItem & { task: TaskView } }): ReactNode {
  const { notice, task, choices, holds_up } = item;
  const last = task.attempts.at(-1);
  const lead = task.reason === 'merge_failed' ? 'merge' : 'retry';
  return (
    <article className="card inbox-item" tabIndex={-1} data-item aria-label={task.id}>
      <header>
        <h3>
          <Link href={`/tasks/${task.id}`}>{task.title}</Link>
        </h3>
        <Badge tone="bad">{task.reason === 'blocked' ? 'Has a question' : inWords(task.reason ?? task.state)}</Badge>
      </header>
      <Byline task={task}>
        <Ago at={notice.created_at} />
      </Byline>
      {task.detail && <Output text={task.detail} keep="start" lines={8} plain />}
      {task.checks
        .filter(hasFailed)
        .slice(0, MOST_SHOWN.checks)
        .map((check) => (
          <CheckResult key={check.name} check={check} />
        ))}
      <Doubts doubts={task.evidence.doubts.filter(({ detail }) => detail).slice(0, MOST_SHOWN.checks)} />
      {last?.evidence && !task.detail?.includes(last.evidence) && <Output text={last.evidence} lines={4} />}
      {task.summary && (
        <blockquote>
          <span className="label">The agent says</span>
          <Output text={task.summary} keep="start" lines={3} plain />
        </blockquote>
      )}
      {holds_up.length > 0 && (
        <p className="ids muted">
          It holds up
          <IdLinks ids={holds_up} most={MOST_SHOWN.followers} />
        </p>
      )}
      <footer className="buttons">
        <TaskActions task={task} choices={choices} lead={lead} />
        <DiffLink task={task} />
        <span className="spacer" />
        <Acknowledge notices={[notice]} />
      </footer>
    </article>
  );
}

/** A paused agent or a merge that waits. Its notice says what to do. */
export function Blocker({ item: { notice } }: { item: InboxItem }): ReactNode {
  const [headline = '', ...advice] = notice.text.split('\n');
  const agent = useQuery(queries.status()).data?.agents.find(
    ({ name, paused }) => paused && headline.startsWith(`${name} is paused`),
  );
  return (
    <article className="card inbox-item" tabIndex={-1} data-item aria-label={notice.id}>
      <header>
        <h3>{agent ? `${agent.name} is paused` : headline}</h3>
        <Badge tone="warn">{inWords(agent?.paused ?? notice.kind)}</Badge>
      </header>
      <p className="byline">
        <Ago at={notice.created_at} />
        {agent?.resume_at && <Resumption of={agent} />}
      </p>
      {agent?.evidence && <Output text={agent.evidence} lines={4} />}
      {!agent?.resume_at && (
        <p className="lines">
          <WithCode text={advice.join('\n')} />
        </p>
      )}
      <footer className="buttons">
        {agent && <PauseButton agent={agent.name} isPaused />}
        <Link href={notice.task_id ? `/tasks/${notice.task_id}` : '/fleet'} className="button">
          {notice.task_id ? 'See the task' : 'See the fleet'}
        </Link>
        <span className="spacer" />
        <Acknowledge notices={[notice]} />
      </footer>
    </article>
  );
}

export function Success({ item: { notice, task, choices } }: { item: InboxItem }): ReactNode {
  if (!task) return null;
  return (
    <li className="success" tabIndex={-1} data-item aria-label={task.id}>
      <div>
        <h3>
          <Link href={`/tasks/${task.id}`}>{task.title}</Link> <TaskBadge task={task} />
        </h3>
        <Byline task={task}>
          {task.proof && <span>{inWords(task.proof).toLowerCase()}</span>}
          {task.evidence.doubts.length > 0 && <span>{plural(task.evidence.doubts.length, 'doubt')}</span>}
          {task.landing === 'merged' && <span>merged into {task.target}</span>}
          <Ago at={notice.created_at} />
        </Byline>
      </div>
      <div className="buttons">
        <DiffLink task={task} />
        <TaskActions task={task} choices={choices.filter((choice) => choice === 'merge')} />
        <Acknowledge notices={[notice]} />
      </div>
    </li>
  );
}
