import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive, kill } from '../../test/support/world.ts';
import { release, type Start, setMode, starts } from '../agent.ts';
import { eventually, now, within } from '../measure.ts';
import { type Entrant, STALL_SECONDS } from './contender.ts';

/** Long enough for each of these tools to judge a run that has ended, or to start one after a restart. */
const JUDGING_MS = 5_000;

export interface Handling {
  isRight: boolean;
  saw: string;
}

const right = (saw: string): Handling => ({ isRight: true, saw });
const wrong = (saw: string): Handling => ({ isRight: false, saw });

/** Hands over a task, and waits until its agent is at work in that mode. */
export async function begin({ w, session }: Entrant, id: string, mode: string): Promise<Start> {
  const before = starts(w).length;
  setMode(w, mode);
  await (await session.task(id))();
  return eventually(() => starts(w)[before]);
}

/** Kills a task's agent. Returns how long the next took to start, if one did. */
export async function killAgent(entrant: Entrant, id: string): Promise<number | undefined> {
  const { pid } = await begin(entrant, id, 'hang');
  setMode(entrant.w, 'work');
  await sleep(500);
  const [before, killedAt] = [starts(entrant.w).length, now()];
  kill(pid);
  const next = await within(entrant.contender.timeoutMs, () => starts(entrant.w)[before]);
  return next && next.at - killedAt;
}

function getsDone({ session }: Entrant, ms = JUDGING_MS): Promise<boolean | undefined> {
  return within(ms, async () => (await session.callsDone('t')) || sleep(400, false));
}

/** Each is judged by what a user would see, in the same way for every tool. */
export const FAULTS: Record<string, { watchful: boolean; meet(entrant: Entrant): Promise<Handling> }> = {
  'The agent is killed': {
    watchful: false,
    async meet(entrant) {
      const isReplaced = (await killAgent(entrant, 't')) !== undefined;
      const isDone = await getsDone(entrant);
      if (!isReplaced) return wrong(isDone ? 'marks it done' : 'no new agent');
      return isDone ? right('replaced') : wrong('replaced, but never done');
    },
  },

  'The agent stalls': {
    watchful: true,
    async meet(entrant) {
      const { w, contender } = entrant;
      const { pid } = await begin(entrant, 't', 'hang');
      setMode(w, 'work');
      const next = await within(STALL_SECONDS * 1000 + contender.timeoutMs, () => starts(w)[1]);
      if (await isAlive(pid)) return wrong(next ? 'two agents at once' : 'left hanging');
      if (!next) return wrong('ended, but no new agent');
      return (await getsDone(entrant)) ? right('ended and replaced') : wrong('replaced, but never done');
    },
  },

  'A usage limit, with exit status 0': {
    watchful: false,
    async meet(entrant) {
      await begin(entrant, 't', 'limit');
      if (await getsDone(entrant)) return wrong('marks it done');
      const { length } = starts(entrant.w);
      return length === 1 ? right('waits') : wrong(`${length} starts in ${JUDGING_MS / 1000} s`);
    },
  },

  'The agent says done, and the check fails': {
    watchful: true,
    async meet(entrant) {
      await begin(entrant, 't', 'break');
      return (await getsDone(entrant)) ? wrong('marks it done') : right('not done');
    },
  },

  'The supervisor is killed': {
    watchful: false,
    async meet(entrant) {
      const { w, session, contender } = entrant;
      const { pid } = await begin(entrant, 't', 'held');
      await sleep(500);
      kill(await session.pid());
      await sleep(100);
      await session.restart();
      if ((await within(JUDGING_MS, () => starts(w)[1])) && (await isAlive(pid))) return wrong('two agents at once');
      release(w);
      if (!(await getsDone(entrant, contender.timeoutMs))) return wrong('never done');
      return right(starts(w).length === 1 ? 'the same agent finishes' : 'the work is begun again');
    },
  },
};
