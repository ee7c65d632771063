import type { Decision } from '../decision.ts';
import { NO_CHANGES, noAssessment } from '../gate/assessment.ts';
import { unproved } from '../gate/proof.ts';
import type { Inspection } from '../jobs.ts';
import { listed, oneLine } from '../text/format.ts';
import type { Check, CheckResult } from './checks.ts';
import { escalate } from './ending.ts';
import { fail, finding } from './failure.ts';
import { hasDoneNothing } from './in-place.ts';
import { lastWorker, type Task, type Work } from './task.ts';
import { startChecks } from './trials.ts';
import { weigh } from './verdict.ts';

/** The gate's first stage: the rules that need no command to run. */
export function judgeChanges(decision: Decision, task: Task, work: Work, inspection: Inspection): void {
  const isStartKnown = task.spec.attached !== 'late' && !task.spec.fromMarker;
  const isUnchanged = isStartKnown && hasDoneNothing(task, work);
  const suspects = work.suspects.map((path) => ({ text: `${path} holds what looks like a secret` }));
  task.assessment = { ...noAssessment(), doubts: [...suspects, ...inspection.weakened] };
  const hadNoChange =
    task.tally.failures > 0 && task.results.some(({ name, run }) => name === 'changes' && run === null);
  if (task.origin) task.origin.hasNewConflicts = false;
  task.results = findings(task, work, inspection, isUnchanged);

  const isHeldBack = isUnchanged && !task.spec.readOnly && (lastWorker(task)?.activity?.denials.length ?? 0) > 0;
  // An answer that changed nothing cannot have broken the repository, so only its own goals are checked.
  const checks: Check[] = task.gate.checks.filter((check) => check.goal || !isUnchanged);
  const survey = isUnchanged ? NO_CHANGES : (inspection.survey ?? null);
  if (isHeldBack) {
    escalate(decision, task, 'permission_denied', 'The agent changed nothing, and was denied what it tried.');
  } else if (task.sharesBranch && inspection.protected.length > 0) {
    // The agent would be told to undo what may be a reviewer's commit.
    const paths = listed(inspection.protected, 10);
    escalate(
      decision,
      task,
      'needs_review',
      `Others have pushed to its branch, and protected paths have changed: ${paths}.`,
    );
  } else if (hadNoChange && task.results[0]?.name === 'changes' && task.summary.trim() !== '') {
    escalate(
      decision,
      task,
      'no_change',
      `Twice the agent has changed nothing. It says: ${oneLine(task.summary, 1_000)}`,
    );
  } else if (task.results.length > 0) fail(decision, task);
  else if (checks.length === 0)
    weigh(decision, task, { ...noAssessment(), proof: unproved(survey, 'no check was run') });
  else {
    decision.note(task, 'checking', `checking ${work.commit?.slice(0, 10) ?? 'the workspace'}`);
    startChecks(decision, task, work.commit, checks, survey);
  }
}

function findings(task: Task, work: Work, inspection: Inspection, isUnchanged: boolean): CheckResult[] {
  const found: CheckResult[] = [];
  const object = (name: string, paths: string[], text: string): void => {
    if (paths.length > 0) found.push(finding(name, `${text}: ${listed(paths, 30)}`));
  };
  object('protect', inspection.protected, 'These paths are protected. Put them back as they were');
  object(
    'conflicts',
    inspection.conflicted,
    'These files still hold conflict markers, or `git status` shows them unmerged. Resolve them, and `git add` them',
  );
  object(
    'conflicts',
    inspection.undone ?? [],
    `Resolving the conflict has undone changes that the other side made outside it. Bring them back (see \`git diff ${task.origin?.base.slice(0, 10)}\`) in`,
  );
  object(
    'commit',
    work.unsaved,
    'A commit cannot hold changes inside a nested repository or submodule. Move them out of',
  );
  object(
    'secrets',
    work.secrets,
    'Secrets must never be committed. Read them when the code runs, and remove the value of',
  );
  if (work.isPartial)
    found.push(finding('history', 'Part of the work could not be kept on the branch. Do that part again.'));
  if (found.length > 0 || !isUnchanged) return found;
  if (!task.spec.readOnly) return [finding('changes', 'No file has changed since the task began.')];
  return task.summary.trim() === '' ? [finding('answer', 'The task asks for an answer, and none was given.')] : [];
}
