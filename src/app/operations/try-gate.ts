import { randomBytes } from 'node:crypto';
import type { Finding } from '../../contract/views.ts';
import { Refusal } from '../../core/errors.ts';
import type { Run } from '../../core/gate/trial.ts';
import { newTask } from '../../core/task/intake.ts';
import { excerpt } from '../../core/text/failures.ts';
import { duration, listed } from '../../core/text/format.ts';
import { JobContext, type Resources } from '../../execution/jobs/context.ts';
import { GATE_TRIAL, type GateTrials, tryGate as runTrials } from '../../execution/jobs/try-gate.ts';
import { sourceOf } from './admission.ts';
import { type Call, taskEnvironment } from './call.ts';
import { draftTask } from './draft.ts';
import { surveySite } from './site.ts';

export async function tryGate(services: Resources, _: object, call: Call): Promise<Finding[]> {
  const env = taskEnvironment(services, call);
  const site = await surveySite(services, call.cwd, env, []);
  const commit = site.repository?.head;
  if (!commit) throw new Refusal('the gate is tried on a commit, and there is none here');
  const source = sourceOf(services, call, site.git.cwd, { ...site.config, workspace: 'worktree' });
  const { task: draft } = draftTask(source, { label: '', prompt: 'Try the gate', agent: 'claude' }, 0, site);
  const id = `${GATE_TRIAL}${randomBytes(4).toString('hex')}`;
  const task = newTask({ ...draft, id }, 0, services.clock.now());
  const trials = await runTrials(new JobContext(services, id, task, call.closed, env), commit);
  const { setupFailure, runs } = trials.whole;
  if (setupFailure) return [{ name: 'set-up', status: 'fail', detail: failureOf(setupFailure) }];
  const setup: Finding[] =
    task.gate.setup === null
      ? []
      : [{ name: 'set-up', status: 'ok', detail: `it passes in ${duration(trials.setupMs)}` }];
  return [...setup, ...runs.map((run, index) => ({ name: `check ${run.name}`, ...judgementOf(run, index, trials) }))];
}

function judgementOf(run: Run, index: number, { broken, isBrokenAfterSetUp }: GateTrials): Omit<Finding, 'name'> {
  if (run.status !== 'passed') return { status: 'fail', detail: failureOf(run) };
  const passes = `it passes in ${duration(run.ms)}`;
  const warn = (but: string): Omit<Finding, 'name'> => ({ status: 'warn', detail: `${passes}, but ${but}` });
  if (run.ranTests === false) return warn('its runner reports no test');
  if (run.edits) return warn(`changes ${listed(Object.keys(run.edits))}: make it judge without fixing`);
  if (!broken) return warn('heeler found no source file to break, so it is not known to be able to fail');
  if (broken.setupFailure) return warn('the set-up failed at another try, so it is not known to be able to fail');
  const subject = isBrokenAfterSetUp ? 'nothing but what the set-up builds' : 'nothing of the commit';
  if (broken.runs[index]?.status === 'passed')
    return warn(`also with every source file broken, so it may test ${subject}`);
  return { status: 'ok', detail: `${passes}, and fails with the sources broken` };
}

function failureOf({ run, ms, output, isOffline, refusals = [] }: Run): string {
  const cause = isOffline ? ', because it cannot reach the network' : '';
  const advice = refusals.map(({ what, allow }) => `Confinement refused ${what}; to allow it: ${allow}`);
  return [`\`${run}\` fails after ${duration(ms)}${cause}`, excerpt(output), ...advice].join('\n');
}
