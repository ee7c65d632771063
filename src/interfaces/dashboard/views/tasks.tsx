import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { ListPlus, SearchX } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useState } from 'react';
import type { TaskView } from '../../../contract/views.ts';
import { useParam } from '../data/address.ts';
import { queries } from '../data/queries.ts';
import { askForPlan } from '../frame/add-plan.tsx';
import { Filter, RepoFilter, useRepo } from '../parts/filters.tsx';
import { Empty, Loaded, PageHead, Segments } from '../parts/layout.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { ADDED, AGENT, COST, STATE, TASK } from '../parts/task-columns.tsx';
import { STATE_FILTERS } from '../text/states.ts';

const TYPING_MS = 200;

const COLUMNS: Column<TaskView>[] = [
  TASK,
  STATE,
  AGENT,
  { name: 'Attempts', className: 'figure extra', cell: ({ attempts }) => attempts.length },
  COST,
  ADDED,
];

export function Tasks(): ReactNode {
  const [state, setState] = useParam('state');
  const [[team], [agent], repo] = [useParam('team'), useParam('agent'), useRepo()];
  const { data: status } = useQuery(queries.status());
  const [q, setQ] = useParam('q');
  const [typed, setTyped] = useState<string | null>(null);
  useEffect(() => {
    if (typed === null) return undefined;
    const timer = setTimeout(() => {
      setQ(typed);
      setTyped(null);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, setQ]);
  const query = useInfiniteQuery(
    queries.tasks({
      state: state || undefined,
      team: team || undefined,
      agent: agent || undefined,
      repo,
      q: q.trim() || undefined,
    }),
  );
  // After Enter, move the focus only once the results are for the full search text.
  const [isLeaving, setLeaving] = useState(false);
  const isAnswered = typed === null && !query.isPlaceholderData && !query.isPending;
  useEffect(() => {
    if (!isLeaving || !isAnswered) return;
    document.querySelector<HTMLElement>('main [data-item]')?.focus();
    setLeaving(false);
  }, [isLeaving, isAnswered]);
  const onKeyDown = ({ key, nativeEvent, currentTarget }: KeyboardEvent<HTMLInputElement>): void => {
    if (nativeEvent.isComposing) return;
    setLeaving(key === 'Enter');
    if (key === 'Escape' && currentTarget.value === '') currentTarget.blur();
  };
  const nothing =
    state || team || agent || repo || q ? (
      <Empty icon={SearchX} title="No task matches" />
    ) : (
      <Empty icon={ListPlus} title="No tasks yet">
        Press <kbd>n</kbd> to add one, or run <code>heeler add "what to do"</code>.
      </Empty>
    );
  return (
    <>
      <PageHead title="Tasks">
        <button type="button" onClick={askForPlan}>
          <ListPlus size={14} /> Add a plan
        </button>
      </PageHead>
      <div className="toolbar">
        <Segments label="State" options={STATE_FILTERS} value={state} onChange={setState} />
        <RepoFilter />
        <Filter param="team" label="Team" all="All teams" options={status?.teams.map(({ name }) => name) ?? []} />
        <Filter param="agent" label="Agent" all="All agents" options={status?.agents.map(({ name }) => name) ?? []} />
        <input
          type="search"
          aria-label="Search"
          placeholder="Search by id or prompt"
          maxLength={200}
          value={typed ?? q}
          onKeyDown={onKeyDown}
          onChange={({ target }) => setTyped(target.value)}
        />
      </div>
      <Loaded query={query}>
        {({ pages }) =>
          pages[0]?.length ? <Table columns={COLUMNS} rows={pages.flat()} keyOf={({ id }) => id} /> : nothing
        }
      </Loaded>
      {query.hasNextPage && (
        <p className="more">
          <button type="button" aria-busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
            Show older tasks
          </button>
        </p>
      )}
    </>
  );
}
