import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { TaskBrief } from '../../../contract/views.ts';
import { dollars } from '../../../core/text/format.ts';
import { LANDING_WORDS } from '../../../core/text/summary.ts';
import { clock } from '../data/connection.ts';
import { useSignal } from '../data/signal.ts';
import { inWords, span, standing } from '../text/words.ts';
import { RepoName } from './filters.tsx';

/** An agent that has been silent for this long is worth a look. */
const QUIET_MS = 120_000;

const CI_TONES = { pending: 'busy', passed: 'good', failed: 'bad', none: 'quiet' };

type Spending = { cost_usd: number | null; known_cost_usd?: number | null };

export function Badge({ tone, children }: { tone: string; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export function TaskBadge({ task }: { task: TaskBrief }): ReactNode {
  const { label, tone } = standing(task);
  const landing = task.state === 'done' && task.landing;
  const ci = task.state === 'in_review' && task.pull?.ci;
  return (
    <span className="badges">
      <Badge tone={tone}>{label}</Badge>
      {ci && <Badge tone={CI_TONES[ci]}>{ci === 'none' ? 'No CI' : `CI ${ci}`}</Badge>}
      {landing && <Badge tone={landing === 'merged' ? 'violet' : 'quiet'}>{inWords(LANDING_WORDS[landing])}</Badge>}
    </span>
  );
}

/** Links to the first `most` tasks, and the number of the rest. */
export function IdLinks({ ids, most }: { ids: string[]; most: number }): ReactNode {
  return (
    <>
      {ids.slice(0, most).map((id) => (
        <Link key={id} href={`/tasks/${id}`} className="id">
          {id}
        </Link>
      ))}
      {ids.length > most && `and ${ids.length - most} more`}
    </>
  );
}

/** The title over the id, as one link. */
export function TaskName({ task, remark }: { task: TaskBrief; remark?: string }): ReactNode {
  return (
    <Link href={`/tasks/${task.id}`} className="task-name" title={task.title} data-item>
      <span className="title">{task.title}</span>
      <span className="id">
        {task.id} · <RepoName repo={task.repo} />
        {remark && ` · ${remark}`}
      </span>
    </Link>
  );
}

/** Shows an unreported cost as unknown instead of zero, and a partly known cost as a lower bound. */
export function Cost({ of, unknown = 'unknown' }: { of: Spending; unknown?: string }): ReactNode {
  if (of.cost_usd !== null) return dollars(of.cost_usd);
  if (!of.known_cost_usd) return <span className="muted">{unknown}</span>;
  return <span title="Some attempts reported no cost">over {dollars(of.known_cost_usd)}</span>;
}

function Time({ at, say }: { at: string; say(ms: number): string }): ReactNode {
  return (
    <time dateTime={at} title={new Date(at).toString()}>
      {say(useSignal(clock) - Date.parse(at))}
    </time>
  );
}

export function Ago({ at }: { at: string }): ReactNode {
  return <Time at={at} say={(ms) => (ms < 2_000 ? 'just now' : `${span(ms).split(' ')[0]} ago`)} />;
}

export function Elapsed({ since }: { since: string }): ReactNode {
  return <Time at={since} say={span} />;
}

/** When a pause ends. A time at which heeler only tries again is not passed off as that. */
export function Resumption({ of }: { of: Pick<TaskBrief, 'resume_at' | 'resume_is_probe'> }): ReactNode {
  const verb = of.resume_is_probe ? 'is tried again' : 'goes on';
  const say = (ms: number): string =>
    ms < 0 ? `${verb} in ${span(999 - ms)}` : 'goes on once a trial attempt succeeds';
  return of.resume_at && <Time at={of.resume_at} say={say} />;
}

/** heeler's own messages put commands between backticks. */
export function WithCode({ text }: { text: string }): ReactNode {
  // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one text never move.
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function LastSign({ at }: { at: string | null }): ReactNode {
  const now = useSignal(clock);
  if (at === null) return null;
  return (
    <span className={`dot ${now - Date.parse(at) < QUIET_MS ? 'good' : 'warn'}`}>
      <Ago at={at} />
    </span>
  );
}
