import { Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { HostView, Status } from '../../../contract/views.ts';
import { listed } from '../../../core/text/format.ts';
import { ask } from '../data/api.ts';
import { PauseButton, QuickAction } from '../parts/actions.tsx';
import { Badge, IdLinks, Resumption } from '../parts/labels.tsx';
import { Section } from '../parts/layout.tsx';
import { inWords, number } from '../text/words.ts';

const MOST_IDS = 3;
const HOST_TONES = { up: 'good', draining: 'warn', gone: 'bad' };

export function Members<Item extends { name: string }>(props: {
  title: string;
  items: Item[];
  as(item: Item): ReactNode;
}): ReactNode {
  return (
    props.items.length > 0 && (
      <Section title={props.title}>
        <ul className="members">
          {props.items.map((item) => (
            <props.as key={item.name} {...item} />
          ))}
        </ul>
      </Section>
    )
  );
}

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

export function Agent({ name, paused, evidence, running, ...pause }: Status['agents'][number]): ReactNode {
  const [tone, words] = paused
    ? ['warn', `Paused: ${inWords(paused).toLowerCase()}`]
    : running > 0
      ? ['busy', 'Working']
      : ['quiet', 'Idle'];
  // These pauses end when the budget or the free space changes, so Resume would have no effect.
  const canAct = paused !== 'budget' && paused !== 'low_disk';
  return (
    <Member
      name={name}
      badge={<Badge tone={tone}>{words}</Badge>}
      action={canAct && <PauseButton agent={name} isPaused={paused !== null} />}
    >
      {number(running)} running
      {pause.resume_at && (
        <>
          {' · '}
          <Resumption of={pause} />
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

export function Team({ name, state, tasks }: Status['teams'][number]): ReactNode {
  return (
    <Member
      name={<Link href={`/tasks?team=${encodeURIComponent(name)}`}>{name}</Link>}
      badge={<Badge tone={state === 'busy' ? 'busy' : 'quiet'}>{inWords(state)}</Badge>}
    >
      <span className="ids">
        {tasks.length === 0 && 'No task at work'}
        <IdLinks ids={tasks} most={MOST_IDS} />
      </span>
    </Member>
  );
}

export function Host({ name, state, running, concurrency, agents }: HostView): ReactNode {
  const run = (): Promise<unknown> => ask('drain', { host: name, draining: state === 'up' });
  const action = state !== 'gone' && (
    <QuickAction icon={state === 'up' ? Pause : Play} run={run}>
      {state === 'up' ? 'Drain' : 'Undrain'}
      <span className="unseen"> {name}</span>
    </QuickAction>
  );
  return (
    <Member name={name} badge={<Badge tone={HOST_TONES[state]}>{inWords(state)}</Badge>} action={action}>
      {number(running)} of {number(concurrency)} running · {listed(agents, 3) || 'no agent'}
    </Member>
  );
}
