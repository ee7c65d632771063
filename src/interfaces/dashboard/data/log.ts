import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { LogView as Entry } from '../../../contract/views.ts';
import { ask, parse } from './api.ts';
import { openStream, whileVisible } from './streams.ts';

interface Page {
  entries: Entry[];
  more: boolean;
}

export interface LogSource {
  /** A task's or an attempt's. */
  id: string;
  review: boolean;
}

/** How much of the end of a growing log is kept. */
const KEPT = { entries: 1_000, characters: 512 * 1024 };
/** New output is rendered at most this often. */
const DRAW_MS = 100;

function extended({ entries, more }: Page, added: Entry[]): Page {
  const all = [...entries, ...added].sort((a, b) => a.cursor - b.cursor);
  let room = KEPT.characters;
  const last = all.findLastIndex(({ text }) => {
    room -= text.length;
    return room < 0;
  });
  const first = Math.max(last, all.length - KEPT.entries, 0);
  return { entries: all.slice(first), more: more || first > 0 };
}

/** One page of a task's log. The last page, which has no `before`, grows while the task is at work. */
export function useLog(
  { id, review }: LogSource,
  before: string | undefined,
  isAtWork: boolean,
): [UseQueryResult<Page>, Page | null] {
  const query = useQuery({
    queryKey: ['log', id, review, before, isAtWork],
    queryFn: () => ask('logPage', { id, review, before: before === undefined ? before : Number(before) }),
    placeholderData: (last) => last,
    gcTime: 0,
    meta: { task: isAtWork ? '' : id },
  });
  const start = query.data;
  const [grown, setGrown] = useState<{ from: Page; page: Page }>();
  const isGrowing = isAtWork && before === undefined && !query.isPlaceholderData;

  useEffect(() => {
    if (!start || !isGrowing) return undefined;
    let [page, timer] = [start, 0];
    const stop = whileVisible(() => {
      const stream = openStream(
        `/tasks/${encodeURIComponent(id)}/logs/events?review=${review}`,
        String(page.entries.at(-1)?.cursor ?? ''),
      );
      stream.addEventListener('end', () => stream.close());
      stream.addEventListener('entries', ({ data }) => {
        page = extended(page, parse<Entry[]>(data));
        timer ||= window.setTimeout(() => {
          timer = 0;
          setGrown({ from: start, page });
        }, DRAW_MS);
      });
      return stream;
    });
    return () => {
      clearTimeout(timer);
      stop();
    };
  }, [id, review, start, isGrowing]);

  return [query, (grown?.from === start ? grown?.page : start) ?? null];
}
