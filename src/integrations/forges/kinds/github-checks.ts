import type { CiCheck } from '../../../core/forge/pull.ts';
import { clip } from '../../../core/text/format.ts';

const LONGEST_TEXT = 4_000;
const PASSING = ['success', 'neutral', 'skipped'];

export interface CheckRun {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
  output: { title: string | null; summary: string | null };
  check_suite: { id: number } | null;
  app: { id: number } | null;
}

export interface WorkflowRun {
  id: number;
  name?: string | null;
  workflow_id: number;
  check_suite_id?: number;
  event: string;
  status: string | null;
  conclusion: string | null;
  run_attempt?: number;
}

export interface CommitStatus {
  id: number;
  context: string;
  state: string;
  description: string | null;
}

export function runOf(check: CheckRun, runs: WorkflowRun[]): WorkflowRun | undefined {
  return runs.find(({ check_suite_id }) => check_suite_id === check.check_suite?.id);
}

/** GitHub keeps every run of a commit, even one that was cancelled for its replacement. Only the newest counts. */
export function currentChecks(checks: CheckRun[], runs: WorkflowRun[], statuses: CommitStatus[]): CiCheck[] {
  const isReplaced = (run: WorkflowRun): boolean => runs.some((other) => replaces(other, run));
  const newest = new Map<string, CheckRun>();
  for (const check of checks.toSorted((a, b) => a.id - b.id)) {
    const run = runOf(check, runs);
    const key = `${run ? `${run.workflow_id} ${run.event}` : check.app?.id} ${check.name}`;
    if (!run || !isReplaced(run)) newest.set(key, check);
  }
  // A run that waits, or could not start, may have no job that says so.
  const speaksForItself = (run: WorkflowRun): boolean =>
    run.status !== 'completed' ||
    (!PASSING.includes(run.conclusion ?? '') && !checks.some((check) => runOf(check, [run])));
  return [
    ...[...newest.values()].map((check) => ofCheckRun(check, runOf(check, runs))),
    ...runs.filter((run) => !isReplaced(run) && speaksForItself(run)).map(ofWorkflowRun),
    ...statuses.map(ofStatus),
  ];
}

function replaces(other: WorkflowRun, run: WorkflowRun): boolean {
  if (other === run || other.workflow_id !== run.workflow_id || other.conclusion === 'skipped') return false;
  if (run.conclusion === 'skipped') return true;
  // The runs of a push and of its pull request may cancel each other, in either order.
  if (run.conclusion === 'cancelled') return other.id > run.id || other.conclusion !== 'cancelled';
  return other.id > run.id && other.event === run.event && other.conclusion !== 'cancelled';
}

function stateOf({ status, conclusion }: CheckRun | WorkflowRun): CiCheck['state'] {
  if ([status, conclusion].includes('action_required') || status === 'waiting') return 'held';
  if (status !== 'completed') return 'pending';
  return PASSING.includes(conclusion ?? '') ? 'passed' : 'failed';
}

function ofCheckRun(check: CheckRun, run: WorkflowRun | undefined): CiCheck {
  const { id, name, conclusion, output } = check;
  const isFirstTry = run !== undefined && (run.run_attempt ?? 1) === 1;
  return {
    id: `check${id}`,
    name: run?.name ? `${run.name} / ${name}` : name,
    state: stateOf(check),
    text: clip([conclusion, output.title, output.summary].filter(Boolean).join('\n'), LONGEST_TEXT),
    ...(isFirstTry && { rerun: run.status === 'completed' ? 'now' : 'later' }),
  };
}

function ofWorkflowRun(run: WorkflowRun): CiCheck {
  const { id, run_attempt, name, conclusion } = run;
  return { id: `run${id}.${run_attempt}`, name: name ?? 'a workflow', state: stateOf(run), text: conclusion ?? '' };
}

function ofStatus({ id, context, state, description }: CommitStatus): CiCheck {
  const ownState = state === 'success' ? 'passed' : state === 'pending' ? 'pending' : 'failed';
  return { id: `status${id}`, name: context, state: ownState, text: description ?? '' };
}
