import type { Uses } from '../../app/operations/services.ts';
import { required } from '../../core/errors.ts';
import { nextPoll } from '../../core/forge/next-step.ts';
import { USUAL_FORGE_RULES } from '../../core/forge/pull.ts';
import { pullOf, type Task } from '../../core/task/task.ts';
import type { ForgeJobs } from './forges.ts';

/** A person who merges the pull request of an escalated task has accepted its work. */
export async function acceptWhenMerged(
  { clock, engine }: Uses<'clock' | 'engine'>,
  forges: ForgeJobs,
  task: Task,
  stop: AbortSignal,
): Promise<void> {
  const [forge, { number }] = [forges.forgeAt(required(task.gate.forge, 'the forge')), pullOf(task)];
  while (!stop.aborted) {
    // A fault needs no notice, since the task already has one.
    const facts = await forge.pull(number).catch(() => null);
    if (facts?.state === 'merged' && !stop.aborted) {
      const orders = [{ task: task.id, action: { kind: 'accept' } as const }];
      // The same key each time, so a task that escalates again is left to its person.
      await engine.submit({ type: 'act', orders, request: `pull request ${number} is merged` });
      return;
    }
    const now = clock.now();
    await clock.sleep(nextPoll(engine.context().rules(task.spec).forge ?? USUAL_FORGE_RULES, now) - now, stop);
  }
}
