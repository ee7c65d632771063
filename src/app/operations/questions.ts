import type { Resources } from '../../execution/jobs/context.ts';
import { diffFilesForOtherHost, diffForOtherHost } from './diff.ts';
import { gateHere } from './gate.ts';
import type { Questions } from './integrations.ts';
import { liveHere, signsHere } from './live.ts';
import type { Uses } from './services.ts';

type Answerer<Name extends keyof Questions> = (
  services: Resources & Uses<'engine' | 'hosts'>,
  params: Questions[Name]['params'],
) => Questions[Name]['answer'] | Promise<Questions[Name]['answer']>;

const answerers: { [Name in keyof Questions]: Answerer<Name> } = {
  there: () => true,
  diff: diffForOtherHost,
  diffFiles: diffFilesForOtherHost,
  gate: gateHere,
  live: liveHere,
  signs: signsHere,
};

export interface Question {
  name: keyof Questions;
  params: never;
}

/** Answers another host. */
export async function answer(
  services: Resources & Uses<'engine' | 'hosts'>,
  { name, params }: Question,
): Promise<unknown> {
  await services.engine.catchUp();
  return answerers[name](services, params);
}
