import { infiniteQueryOptions, keepPreviousData, QueryClient, queryOptions } from '@tanstack/react-query';
import { visible } from '../text/legible.ts';
import { api, read } from './api.ts';

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: {
      /** The least time between two readings that changes ask for. */
      gapMs?: number;
      /** Only this task's changes outdate it. */
      task?: string;
    };
  }
}

// `always`, because loopback is there when the network is not.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, retry: false, networkMode: 'always', gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

const PAGE = 50;
export const AUDIT_RECORDS = 500;
/** Signs of life, edits and settings change with no event. */
const LOOK_AGAIN_MS = 2_000;
const tasks = api.tasks[':id'];

export const queries = {
  session: () => queryOptions({ queryKey: ['session'], queryFn: () => read(api.session.$get()), meta: { task: '' } }),
  status: () =>
    queryOptions({ queryKey: ['status'], queryFn: () => read(api.status.$get()), refetchInterval: LOOK_AGAIN_MS * 5 }),
  attention: (limit: number) =>
    queryOptions({
      queryKey: ['attention', limit],
      queryFn: () => read(api.attention.$get({ query: { limit: String(limit) } })),
      placeholderData: keepPreviousData,
    }),
  activity: () =>
    queryOptions({
      queryKey: ['activity'],
      queryFn: () => read(api.activity.$get({ query: {} })),
      refetchInterval: LOOK_AGAIN_MS,
    }),
  timeline: (since: string) =>
    queryOptions({
      queryKey: ['timeline', since],
      queryFn: () => read(api.timeline.$get({ query: { since, limit: '250' } })),
      placeholderData: keepPreviousData,
      meta: { gapMs: 300 },
    }),
  stats: (since: string) =>
    queryOptions({
      queryKey: ['stats', since],
      queryFn: () => read(api.stats.$get({ query: { since } })),
      placeholderData: keepPreviousData,
      refetchInterval: 60_000,
      meta: { gapMs: 300 },
    }),
  tasks: (filter: { state?: string; q?: string; team?: string }) =>
    infiniteQueryOptions({
      queryKey: ['tasks', filter],
      queryFn: ({ pageParam }) => read(api.tasks.$get({ query: { ...filter, before: pageParam, limit: `${PAGE}` } })),
      initialPageParam: undefined as string | undefined,
      getNextPageParam: (page) => page[PAGE - 1]?.id,
      placeholderData: keepPreviousData,
      meta: { gapMs: filter.q ? 2_000 : undefined },
    }),
  task: (id: string) => queryOptions({ queryKey: ['task', id], queryFn: () => read(tasks.$get({ param: { id } })) }),
  chain: (id: string) =>
    queryOptions({ queryKey: ['chain', id], queryFn: () => read(tasks.chain.$get({ param: { id } })) }),
  diff: (id: string) =>
    queryOptions({
      queryKey: ['diff', id],
      queryFn: () => read(tasks.diff.$get({ param: { id } }), visible),
      gcTime: 0,
      meta: { task: id, gapMs: LOOK_AGAIN_MS },
    }),
  report: (id: string) =>
    queryOptions({
      queryKey: ['report', id],
      queryFn: () => read(tasks.report.$get({ param: { id } })),
      meta: { task: id },
    }),
  audit: (id: string) =>
    queryOptions({
      queryKey: ['audit', id],
      queryFn: () => read(tasks.audit.$get({ param: { id }, query: { limit: `${AUDIT_RECORDS}` } })),
      meta: { task: id },
    }),
};
