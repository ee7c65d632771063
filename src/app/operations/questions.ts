import type { Daemon } from './call.ts';
import { diffForOtherHost } from './diff.ts';
import { gateHere } from './gate.ts';
import type { Questions } from './integrations.ts';
import { liveHere, signsHere } from './live.ts';

type Answerer<Name extends keyof Questions> = (
  daemon: Daemon,
  params: Questions[Name]['params'],
) => Questions[Name]['answer'] | Promise<Questions[Name]['answer']>;

const answerers: { [Name in keyof Questions]: Answerer<Name> } = {
  there: () => true,
  diff: diffForOtherHost,
  gate: gateHere,
  live: liveHere,
  signs: signsHere,
};

export interface Question {
  name: keyof Questions;
  params: never;
}

/** Answers another host. */
export async function answer(daemon: Daemon, { name, params }: Question): Promise<unknown> {
  await daemon.engine.catchUp();
  return answerers[name](daemon, params);
}
