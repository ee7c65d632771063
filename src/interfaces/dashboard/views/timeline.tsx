import { useQuery } from '@tanstack/react-query';
import { type ScaleTime, scaleTime } from 'd3-scale';
import { ChartNoAxesGantt } from 'lucide-react';
import type { CSSProperties, ReactNode } from 'react';
import { Link } from 'wouter';
import type { Lane as LaneView } from '../../../contract/views.ts';
import { duration } from '../../../core/text/format.ts';
import { useParam } from '../data/address.ts';
import { clock } from '../data/connection.ts';
import { queries } from '../data/queries.ts';
import { useSignal } from '../data/signal.ts';
import { RepoFilter, useRepo } from '../parts/filters.tsx';
import { TaskName } from '../parts/labels.tsx';
import { Empty, Loaded, PageHead, Segments } from '../parts/layout.tsx';
import { runsOf } from '../text/attempts.ts';
import { dateAndTime, inWords, timeOfDay, who } from '../text/words.ts';

const HOUR = 3_600_000;
const SPANS: Record<string, number> = {
  '15m': HOUR / 4,
  '1h': HOUR,
  '6h': 6 * HOUR,
  '24h': 24 * HOUR,
  '7d': 168 * HOUR,
};
const MOST_TICKS = 8;
const SHORTEST_MS = 10_000;

const LEGEND = {
  busy: 'Running',
  good: 'Done',
  quiet: 'Failed or stopped',
  orange: 'Crashed or killed',
  pink: 'Stalled or stuck',
  warn: 'Limit or outage',
  bad: 'Asked or escalated',
  violet: 'Review, checks or merge',
};

type Scale = ScaleTime<number, number>;

function place(x: Scale, from: number, to: number): CSSProperties {
  return { left: `${x(from)}%`, width: `${x(to) - x(from)}%` };
}

function Lane({ task, x, now }: { task: LaneView; x: Scale; now: number }): ReactNode {
  const endOf = (time: string | null): number => (time ? Date.parse(time) : now);
  const runs = runsOf(task);
  const [start = now] = x.domain().map(Number);
  return (
    <li>
      <TaskName
        task={task}
        remark={[...new Set(runs.flatMap(({ outcome, label }) => (outcome === 'died' ? label : [])))].join(', ')}
      />
      <div className="track">
        <span className="wait" style={place(x, Date.parse(task.created_at), endOf(task.ended_at))} />
        {task.steps.map(({ kind, started_at, ended_at }) => {
          const [from, to] = [Date.parse(started_at), endOf(ended_at)];
          const title = `${inWords(kind)} from ${dateAndTime(from)} for ${duration(to - from)}`;
          return (
            to >= start && <span key={kind + from} className="gate violet" style={place(x, from, to)} title={title} />
          );
        })}
        {runs.map((run) => {
          const [from, to] = [Date.parse(run.started_at), Math.max(endOf(run.ended_at), Date.parse(run.started_at))];
          const description = `${run.name} on ${who(run)}: ${run.label}. From ${dateAndTime(from)} for ${duration(to - from)}.`;
          return (
            to >= start && (
              <Link
                key={run.name + run.started_at}
                href={run.href}
                className={`bar ${run.tone}`}
                style={place(x, from, to)}
                title={description}
                aria-label={description}
              >
                <span>{run.label}</span>
              </Link>
            )
          );
        })}
        {task.escalations.map(({ at, text }) => {
          const title = `${dateAndTime(at)}: ${text}`;
          const style = { left: `${x(Date.parse(at))}%` };
          return (
            Date.parse(at) >= start && (
              <span key={at} role="img" className="escalation bad" style={style} title={title} aria-label={title} />
            )
          );
        })}
      </div>
    </li>
  );
}

function tickLabel(tick: Date, spanMs: number): string {
  const time = timeOfDay(tick.getTime());
  if (time === '00:00:00') return tick.toLocaleDateString('en', { month: 'short', day: 'numeric' });
  return spanMs < 300_000 ? time : time.slice(0, 5);
}

/** The axis covers only the time with activity, so that a short period of work still fills it. */
function Chart({ lanes, spanMs }: { lanes: LaneView[]; spanMs: number }): ReactNode {
  const now = Math.max(
    useSignal(clock),
    ...lanes.map(({ ended_at, created_at }) => Date.parse(ended_at ?? created_at)),
  );
  const last = Math.max(...lanes.map(({ ended_at }) => (ended_at ? Date.parse(ended_at) : now)));
  const first = Math.max(now - spanMs, Math.min(...lanes.map(({ created_at }) => Date.parse(created_at))));
  const shown = Math.max(last - first, SHORTEST_MS);
  const x = scaleTime([first, first + shown], [0, 100]).clamp(true);
  const ticks = (x.ticks(6).length > MOST_TICKS ? x.ticks(3) : x.ticks(6)).filter(
    (tick) => x(tick) > 3 && x(tick) < 97,
  );
  return (
    <div className="card timeline">
      <div className="axis" aria-hidden>
        {ticks.map((tick) => (
          <span key={tick.getTime()} style={{ left: `${x(tick)}%` }}>
            {tickLabel(tick, shown)}
          </span>
        ))}
      </div>
      <div className="grid" aria-hidden>
        {ticks.map((tick) => (
          <span key={tick.getTime()} style={{ left: `${x(tick)}%` }} />
        ))}
      </div>
      <ol>
        {lanes.map((task) => (
          <Lane key={task.id} task={task} x={x} now={now} />
        ))}
      </ol>
    </div>
  );
}

export function Timeline(): ReactNode {
  const [asked, setSpan] = useParam('span', '24h');
  const span = Object.hasOwn(SPANS, asked) ? asked : '24h';
  const query = useQuery(queries.timeline(span, useRepo()));
  const options = Object.fromEntries(Object.keys(SPANS).map((name) => [name, name]));
  return (
    <>
      <PageHead title="Timeline">
        <div className="buttons">
          <RepoFilter />
          <Segments label="Span" options={options} value={span} onChange={setSpan} />
        </div>
      </PageHead>
      <Loaded query={query}>
        {({ lanes, more }) =>
          lanes.length === 0 ? (
            <Empty icon={ChartNoAxesGantt} title={`Nothing ran in the last ${span}`} />
          ) : (
            <>
              <ul className="legend" aria-label="Colours">
                {Object.entries(LEGEND).map(([tone, meaning]) => (
                  <li key={tone} className={tone}>
                    {meaning}
                  </li>
                ))}
                <li className="waits">Waiting</li>
              </ul>
              <Chart lanes={lanes} spanMs={SPANS[span] ?? 0} />
              {more && (
                <p className="more">
                  The latest {lanes.length} tasks. <Link href="/tasks">See them all</Link>
                </p>
              )}
            </>
          )
        }
      </Loaded>
    </>
  );
}
