import { useQuery } from '@tanstack/react-query';
import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import { Bar, BarChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from 'recharts';
import type { StatsRow as Row, Stats } from '../../../contract/views.ts';
import { dollars, duration } from '../../../core/text/format.ts';
import { useParam } from '../data/address.ts';
import { queries } from '../data/queries.ts';
import { Empty, Loaded, PageHead, Section, Segments, Tile } from '../parts/layout.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { toneOf } from '../text/attempts.ts';
import { inWords, number, sum } from '../text/words.ts';
import { DONE, TotalCost } from './glance.tsx';

interface Series {
  name: string;
  tone: string;
  value(row: Row): number | null | undefined;
}

const DAY = 86_400_000;
const SPANS: Record<string, string> = { 7: '7 days', 30: '30 days', 90: '90 days' };
const OUTCOMES = { PASS: 'good', ACCEPTED: 'busy', UNCHECKED: 'warn', escalated: 'bad', cancelled: 'quiet' };
const SPARE_TONES = ['violet', 'busy', 'bad'];

const columns = (name: string): Column<Row>[] => [
  { name, className: 'wide', cell: (row) => <strong>{row.name ?? 'No team'}</strong> },
  { name: 'Done', className: 'figure', cell: ({ outcomes }) => number(sum(outcomes, DONE)) },
  { name: 'Escalated', className: 'figure', cell: ({ outcomes }) => number(outcomes.escalated ?? 0) },
  { name: 'Attempts', className: 'figure', cell: ({ attempts }) => number(attempts) },
  { name: 'Deaths', className: 'figure', cell: ({ causes }) => number(sum(causes)) },
  { name: 'Cost', className: 'figure', cell: (row) => <TotalCost row={row} /> },
];

/** The commonest cause of each kind has the timeline's colour. The next get the spare ones, and the rest share one. */
function causeSeries({ causes }: Row): Series[] {
  const [series, rest]: [Series[], string[]] = [[], []];
  for (const name of Object.keys(causes).sort((a, b) => (causes[b] ?? 0) - (causes[a] ?? 0))) {
    const tone = [toneOf(name), ...SPARE_TONES].find((free) => series.every((taken) => taken.tone !== free));
    if (tone) series.push({ name: inWords(name), tone, value: (row) => row.causes[name] });
    else rest.push(name);
  }
  return [...series, { name: 'Other', tone: 'quiet', value: (row) => sum(row.causes, rest) }];
}

function Daily(props: { title: string; days: Day[]; series: Series[]; none: string; isMoney?: boolean }): ReactNode {
  const { title, days, series, isMoney } = props;
  const shown = series.filter(({ value }) => days.some(({ row }) => row && value(row)));
  const tip = (day: Day | undefined): ReactNode => (
    <div className="card tip" role="status">
      <strong>{day?.label}</strong>
      <ul className="legend">
        {shown.map(({ name, tone, value }) => {
          const amount = day?.row && value(day.row);
          return (
            <li key={name} className={tone}>
              {name}: {isMoney ? (typeof amount === 'number' ? dollars(amount) : 'none reported') : number(amount ?? 0)}
            </li>
          );
        })}
      </ul>
    </div>
  );
  return (
    <Section title={title}>
      {shown.length === 0 ? (
        <Empty icon={ChartColumn} title={props.none} />
      ) : (
        <div className="card chart">
          <ResponsiveContainer height={200}>
            <BarChart data={days} aria-label={title} margin={{ top: 8, right: 8 }} maxBarSize={36}>
              <CartesianGrid vertical={false} />
              <XAxis
                stroke="var(--muted)"
                dataKey="label"
                tickLine={false}
                axisLine={false}
                minTickGap={12}
                interval="equidistantPreserveEnd"
              />
              <YAxis
                stroke="var(--muted)"
                width="auto"
                tickLine={false}
                axisLine={false}
                allowDecimals={Boolean(isMoney)}
                tickFormatter={(value) =>
                  !isMoney ? number(value) : Number.isInteger(value) ? `$${number(value)}` : dollars(value)
                }
              />
              <Tooltip
                isAnimationActive={false}
                content={({ label }) => tip(days.find((day) => day.label === label))}
              />
              {shown.map(({ name, tone, value }) => (
                <Bar
                  key={name}
                  name={name}
                  stackId="all"
                  dataKey={({ row }: Day) => (row && value(row)) ?? null}
                  fill={`var(--${tone}-solid)`}
                  isAnimationActive={false}
                />
              ))}
            </BarChart>
          </ResponsiveContainer>
          <ul className="legend" aria-label="Colours">
            {shown.map(({ name, tone }) => (
              <li key={name} className={tone}>
                {name}
              </li>
            ))}
          </ul>
        </div>
      )}
    </Section>
  );
}

interface Day {
  label: string;
  row: Row | undefined;
}

/** Every day of the span, so that a quiet one shows as a gap. */
function daysOf({ since, by_day }: Stats): Day[] {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  const last = Math.max(today, Date.parse(by_day.at(-1)?.name ?? since));
  return Array.from({ length: (last - Date.parse(since)) / DAY + 1 }, (_, index) => {
    const date = new Date(Date.parse(since) + index * DAY);
    return {
      label: date.toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' }),
      row: by_day.find(({ name }) => name === date.toISOString().slice(0, 10)),
    };
  });
}

function Figures({ stats }: { stats: Stats }): ReactNode {
  const { total, by_agent, by_team } = stats;
  const [days, ended] = [daysOf(stats), sum(total.outcomes)];
  if (ended + total.attempts === 0) return <Empty icon={ChartColumn} title="Nothing has ended in this span" />;
  const outcomes = Object.entries(OUTCOMES).map(([name, tone]) => ({
    name: inWords(name),
    tone,
    value: (row: Row) => row.outcomes[name],
  }));
  const cost = [{ name: 'Reported cost', tone: 'busy', value: (row: Row) => row.known_cost_usd }];
  return (
    <>
      <div className="tiles">
        <Tile label="Endings" value={number(ended)}>
          {number(total.attempts)} attempts since {days[0]?.label}
        </Tile>
        <Tile label="Passed" value={number(total.outcomes.PASS ?? 0)}>
          {ended > 0 && `${Math.floor((100 * (total.outcomes.PASS ?? 0)) / ended)}% of the endings`}
        </Tile>
        <Tile label="Deaths" value={number(sum(total.causes))}>
          {total.mean_recover_ms !== null && `back in ${duration(total.mean_recover_ms)} on average`}
        </Tile>
        <Tile label="Cost" value={<TotalCost row={total} />}>
          {total.cost_usd === null ? 'some attempts reported none' : 'as the agents reported it'}
        </Tile>
      </div>
      <Daily title="Outcomes by day" days={days} series={outcomes} none="No task has ended" />
      <div className="halves">
        <Daily title="Causes of death by day" days={days} series={causeSeries(total)} none="No attempt has died" />
        <Daily title="Cost by day" days={days} series={cost} none="No attempt has reported a cost" isMoney />
      </div>
      <Section title="By agent">
        <Table columns={columns('Agent')} rows={by_agent} keyOf={({ name }) => `${name}`} />
      </Section>
      {by_team.some(({ name }) => name) && (
        <Section title="By team">
          <Table columns={columns('Team')} rows={by_team} keyOf={({ name }) => name ?? ''} />
        </Section>
      )}
    </>
  );
}

export default function Trends(): ReactNode {
  const [asked, setDays] = useParam('days', '7');
  const days = Object.hasOwn(SPANS, asked) ? asked : '7';
  const query = useQuery(queries.stats(`${days}d`));
  return (
    <>
      <PageHead title="Trends">
        <Segments label="Span" options={SPANS} value={days} onChange={setDays} />
      </PageHead>
      <Loaded query={query}>{(stats) => <Figures stats={stats} />}</Loaded>
    </>
  );
}
