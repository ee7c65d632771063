import pLimit, { type LimitFunction } from 'p-limit';

const locks = new Map<string, { limit: LimitFunction; users: number }>();

/** Runs one piece of work at a time for each key, in the order of asking. */
export async function exclusively<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
  const lock = locks.get(key) ?? { limit: pLimit(1), users: 0 };
  locks.set(key, lock);
  lock.users += 1;
  try {
    return await lock.limit(work);
  } finally {
    if (--lock.users === 0) locks.delete(key);
  }
}
