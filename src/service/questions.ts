import type { Daemon } from './call.ts';
import { diffForOtherHost } from './diff.ts';
import { gateHere } from './gate.ts';
import { liveHere, signsHere } from './live.ts';

/** What one host may ask another, because only that one can see it. None of them changes anything. */
const questions = { there: () => true, diff: diffForOtherHost, gate: gateHere, live: liveHere, signs: signsHere };

export type Questions = typeof questions;

export interface Question {
  name: keyof Questions;
  params: never;
}

export async function answer(daemon: Daemon, { name, params }: Question): Promise<unknown> {
  await daemon.engine.catchUp();
  return questions[name](daemon, params);
}
