import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { TaskView } from '../../../../contract/views.ts';
import { listed, plural } from '../../../../core/text/format.ts';
import { pullLine } from '../../../../core/text/summary.ts';
import { ask } from '../../data/api.ts';
import { queries } from '../../data/queries.ts';
import { Dialog, dialog } from '../../parts/dialog.tsx';
import { Ago, Cost, TaskBadge, TaskName } from '../../parts/labels.tsx';
import { Section } from '../../parts/layout.tsx';
import { toast } from '../../parts/toasts.tsx';

const PAYERS = { api_key: 'An API key', subscription: 'A subscription', extra_usage: 'Extra usage' };

function Plan({ task: { id, plan } }: { task: TaskView }): ReactNode {
  const run = async (): Promise<void> => {
    const cancelled = (await ask('cancelPlan', { plan: id })).filter(({ state }) => state === 'cancelled');
    toast(`${plural(cancelled.length, 'task')} of the plan cancelled.`);
  };
  const confirm = (): void =>
    dialog.set(
      <Dialog title="Cancel the plan" action={{ label: 'Cancel its tasks', isDanger: true, run }}>
        <p className="muted">Each task of {plan} that is not done stops, and its work is kept.</p>
      </Dialog>,
    );
  return (
    <>
      <span className="mono">{plan}</span>{' '}
      <button type="button" className="link" onClick={confirm}>
        Cancel the plan
      </button>
    </>
  );
}

export function Facts({ task }: { task: TaskView }): ReactNode {
  const code = (text: string | null | undefined): ReactNode => text && <span className="mono">{text}</span>;
  const link = (url: string | null): ReactNode =>
    url && (
      <a href={/^https?:/.test(url) ? url : undefined} target="_blank" rel="noreferrer">
        {url}
      </a>
    );
  const facts: Record<string, ReactNode> = {
    Agent: `${task.working_agent}${task.attached ? ', attached' : ''}`,
    Host: task.host,
    Team: task.team,
    Cost: task.attempts.length > 0 && <Cost of={task} />,
    'Paid by': task.paid_by && PAYERS[task.paid_by],
    Added: <Ago at={task.created_at} />,
    Ended: task.ended_at && <Ago at={task.ended_at} />,
    Priority: task.priority,
    Repository: code(task.repo),
    Plan: task.plan && <Plan task={task} />,
    Branch: code(task.branch),
    Commit: code(task.commit?.slice(0, 10)),
    Target: code(task.target),
    'Merged at': task.landing === 'merged' && code(task.merged_commit?.slice(0, 10)),
    Issue: link(task.issue),
    'Pull request': link(task.pull_request),
    Review: task.pull && `${pullLine(task.pull)}, ${plural(task.pull.rounds, 'round')}`,
    'Not heard': task.pull?.not_heard.join(', '),
    Worktree: code(task.worktree),
    Changed: code(listed(task.changed_files)),
    Kept: code(task.leftovers.flatMap(({ what, kept_at }) => (kept_at ? `${kept_at}: ${what}` : [])).join('; ')),
    Deleted: code(task.leftovers.flatMap(({ what, kept_at }) => (kept_at ? [] : what)).join(', ')),
  };
  return (
    <Section title="Details">
      <dl className="card padded facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Section>
  );
}

export function Chain({ id }: { id: string }): ReactNode {
  const links = useQuery(queries.chain(id)).data ?? [];
  if (links.length < 2) return null;
  return (
    <Section title="Chain">
      <ol className="card padded chain">
        {links.map((link) => (
          <li key={link.id} aria-current={link.id === id}>
            <div>
              <TaskName task={link} />
              {link.after.length > 0 && <small>after {listed(link.after, 3)}</small>}
            </div>
            <TaskBadge task={link} />
          </li>
        ))}
      </ol>
    </Section>
  );
}
