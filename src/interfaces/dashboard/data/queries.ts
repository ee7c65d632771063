import { infiniteQueryOptions, keepPreviousData, QueryClient, type UseQueryOptions } from '@tanstack/react-query';
import type { Output, ParamsOf } from '../../../contract/operations.ts';
import type { Routed } from '../../../contract/routes.ts';
import type { TaskView } from '../../../contract/views.ts';
import { visible } from '../text/legible.ts';
import { ask } from './api.ts';

declare module '@tanstack/react-query' {
  interface Register {
    queryMeta: {
      /** The least time between two refetches that changes cause. */
      gapMs?: number;
      /** Only this task's changes outdate it. */
      task?: string;
    };
  }
}

// `always`, because loopback works even when the browser is offline.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, retry: false, networkMode: 'always', gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

const PAGE = 50;
export const AUDIT_RECORDS = 500;
/** Signs of life, edits and settings change without an event, so they are polled. */
const LOOK_AGAIN_MS = 2_000;

type Query<Name extends Routed> = UseQueryOptions<Output<Name>>;

function queryOf<Name extends Routed>(name: Name, params: ParamsOf<Name>, options?: Partial<Query<Name>>): Query<Name> {
  return { queryKey: [name, params], queryFn: () => ask(name, params), ...options };
}

export const queries = {
  session: () => queryOf('session', {}, { meta: { task: '' } }),
  status: () => queryOf('status', {}, { refetchInterval: LOOK_AGAIN_MS * 5 }),
  attention: (limit: number) => queryOf('attention', { limit }, { placeholderData: keepPreviousData }),
  activity: () => queryOf('activity', {}, { refetchInterval: LOOK_AGAIN_MS }),
  timeline: (since: string) =>
    queryOf('timeline', { since, limit: 250 }, { placeholderData: keepPreviousData, meta: { gapMs: 300 } }),
  stats: (since: string) =>
    queryOf('stats', { since }, { placeholderData: keepPreviousData, refetchInterval: 60_000, meta: { gapMs: 300 } }),
  tasks: (filter: { state?: string; q?: string; team?: string }) =>
    infiniteQueryOptions({
      queryKey: ['tasks', filter],
      queryFn: ({ pageParam }) =>
        ask('browse', {
          ...filter,
          state: filter.state?.split(',') as TaskView['state'][],
          before: pageParam,
          limit: PAGE,
        }),
      initialPageParam: undefined as string | undefined,
      getNextPageParam: (page) => page[PAGE - 1]?.id,
      placeholderData: keepPreviousData,
      meta: { gapMs: filter.q ? 2_000 : undefined },
    }),
  task: (id: string) => queryOf('show', { id }),
  chain: (id: string) => queryOf('chain', { id }),
  diff: (id: string): Query<'diffStart'> => ({
    queryKey: ['diff', id],
    queryFn: () => ask('diffStart', { id }, { clean: visible }),
    gcTime: 0,
    meta: { task: id, gapMs: LOOK_AGAIN_MS },
  }),
  report: (id: string) => queryOf('report', { id }, { meta: { task: id } }),
  audit: (id: string) => queryOf('auditOfTask', { id, limit: AUDIT_RECORDS }, { meta: { task: id } }),
};
