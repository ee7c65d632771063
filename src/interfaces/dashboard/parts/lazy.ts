import { type ComponentType, type LazyExoticComponent, lazy } from 'react';
import { connection } from '../data/connection.ts';

/** The time in which the page learns that the daemon has gone. */
const NOTICING_MS = 1_000;

/** A browser remembers that a module failed to load. If the daemon was away, the page reloads once it is back. */
export function lazyPart<Props>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): LazyExoticComponent<ComponentType<Props>> {
  return lazy(() =>
    load().catch(async (error) => {
      if (connection.value !== 'lost') await new Promise((resolve) => setTimeout(resolve, NOTICING_MS));
      if (connection.value !== 'lost') throw error;
      return new Promise<never>(() => connection.subscribe(() => connection.value === 'live' && location.reload()));
    }),
  );
}
