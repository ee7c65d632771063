import { infiniteQueryOptions, keepPreviousData, QueryClient, queryOptions } from '@tanstack/react-query';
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

export const queries = {
  session: () => queryOptions({ queryKey: ['session'], queryFn: () => ask('session', {}), meta: { task: '' } }),
  status: () =>
    queryOptions({ queryKey: ['status'], queryFn: () => ask('status', {}), refetchInterval: LOOK_AGAIN_MS * 5 }),
  attention: (limit: number) =>
    queryOptions({
      queryKey: ['attention', limit],
      queryFn: () => ask('attention', { limit }),
      placeholderData: keepPreviousData,
    }),
  activity: () =>
    queryOptions({
      queryKey: ['activity'],
      queryFn: () => ask('activity', {}),
      refetchInterval: LOOK_AGAIN_MS,
    }),
  timeline: (since: string) =>
    queryOptions({
      queryKey: ['timeline', since],
      queryFn: () => ask('timeline', { since, limit: 250 }),
      placeholderData: keepPreviousData,
      meta: { gapMs: 300 },
    }),
  stats: (since: string) =>
    queryOptions({
      queryKey: ['stats', since],
      queryFn: () => ask('stats', { since }),
      placeholderData: keepPreviousData,
      refetchInterval: 60_000,
      meta: { gapMs: 300 },
    }),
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
  task: (id: string) => queryOptions({ queryKey: ['task', id], queryFn: () => ask('show', { id }) }),
  chain: (id: string) => queryOptions({ queryKey: ['chain', id], queryFn: () => ask('chain', { id }) }),
  diff: (id: string) =>
    queryOptions({
      queryKey: ['diff', id],
      queryFn: () => ask('diffStart', { id }, { clean: visible }),
      gcTime: 0,
      meta: { task: id, gapMs: LOOK_AGAIN_MS },
    }),
  report: (id: string) =>
    queryOptions({
      queryKey: ['report', id],
      queryFn: () => ask('report', { id }),
      meta: { task: id },
    }),
  audit: (id: string) =>
    queryOptions({
      queryKey: ['audit', id],
      queryFn: () => ask('auditOfTask', { id, limit: AUDIT_RECORDS }),
      meta: { task: id },
    }),
};
