import { infiniteQueryOptions, keepPreviousData, QueryClient, type UseQueryOptions } from '@tanstack/react-query';
import type { Output, ParamsOf } from '../../../contract/operations.ts';
import type { Routed } from '../../../contract/routes.ts';
import type { ChangedFile, TaskView } from '../../../contract/views.ts';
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

/** A person may edit a worktree in another window, and no event tells of that. */
function ofWork(task: string): Pick<UseQueryOptions, 'gcTime' | 'meta'> & { refetchOnWindowFocus: 'always' } {
  return { gcTime: 0, refetchOnWindowFocus: 'always', meta: { task, gapMs: LOOK_AGAIN_MS } };
}

export const queries = {
  session: () => queryOf('session', {}, { meta: { task: '' } }),
  status: () => queryOf('status', {}, { refetchInterval: LOOK_AGAIN_MS * 5 }),
  repos: () => queryOf('repos', {}, { meta: { gapMs: LOOK_AGAIN_MS } }),
  summary: (repo?: string) => queryOf('inboxSummary', { repo }, { meta: { gapMs: LOOK_AGAIN_MS } }),
  attention: (limit: number, repo?: string) =>
    queryOf('attention', { limit, repo }, { placeholderData: keepPreviousData }),
  activity: () => queryOf('activity', {}, { refetchInterval: LOOK_AGAIN_MS }),
  timeline: (since: string, repo?: string) =>
    queryOf('timeline', { since, repo, limit: 250 }, { placeholderData: keepPreviousData, meta: { gapMs: 300 } }),
  stats: (since: string) =>
    queryOf('stats', { since }, { placeholderData: keepPreviousData, refetchInterval: 60_000, meta: { gapMs: 300 } }),
  tasks: (filter: { state?: string; q?: string; team?: string; agent?: string; repo?: string }) =>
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
    }),
  task: (id: string) => queryOf('show', { id }),
  chain: (id: string) => queryOf('chain', { id }),
  // The names stay exact, since each file's patch is asked for by its name.
  files: (id: string): Query<'diffFiles'> => ({
    queryKey: ['diff', id],
    queryFn: () => ask('diffFiles', { id }, { clean: (text) => text }),
    ...ofWork(id),
  }),
  patch: (id: string, { path, old_path }: ChangedFile): Query<'diffStart'> => ({
    queryKey: ['diff', id, path],
    queryFn: () => ask('diffStart', { id, path, old_path: old_path ?? undefined }, { clean: visible }),
    ...ofWork(id),
  }),
  report: (id: string) => queryOf('report', { id }, { meta: { task: id } }),
  audit: (id: string) => queryOf('auditOfTask', { id, limit: AUDIT_RECORDS }, { meta: { task: id } }),
};
