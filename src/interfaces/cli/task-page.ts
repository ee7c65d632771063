import type { AttemptView, DeathView, TaskDetail, TaskView } from '../../contract/views.ts';
import { reviewName } from '../../core/ids.ts';
import { assessmentLines } from '../../core/text/doubts.ts';
import { costText, dollars, duration, indent, oneLine, plural, tail } from '../../core/text/format.ts';
import { pullLine } from '../../core/text/summary.ts';
import { taskLine } from './render.ts';
import { ago, clockTime, columns } from './terminal.ts';

const PAYERS = { api_key: 'an API key', subscription: 'a subscription', extra_usage: 'extra usage' };

export function taskPage(task: TaskDetail): string {
  const { live, commit } = task;
  const facts: [string, string | null | false][] = [
    ['Task', task.title],
    ['Why', task.detail],
    [
      'Now',
      live &&
        `pid ${live.pid}, silent for ${duration(live.silent_ms)}${live.doing ? `, in ${oneLine(live.doing, 80)}` : ''}`,
    ],
    ['Agent', `${task.working_agent}${task.team ? ` (team ${task.team})` : ''}`],
    ['Repository', task.repo],
    ['Plan', task.plan],
    ['After', task.after.join(', ')],
    [
      'Branch',
      task.landing !== 'merged' &&
        task.branch &&
        `${task.branch}${commit ? ` at ${commit.slice(0, 10)}` : ''}, from ${task.target ?? 'a detached HEAD'}`,
    ],
    ['Issue', task.issue],
    ['Pull request', task.pull_request],
    ['Review', task.pull && `${pullLine(task.pull)}, ${plural(task.pull.rounds, 'round')}`],
    ['Not heard', task.pull?.not_heard.join(', ') ?? null],
    ['Merged', task.landing === 'merged' && `into ${task.target} at ${task.merged_commit?.slice(0, 10)}`],
    ['Worktree', task.worktree && `${task.worktree}${task.host ? ` on ${task.host}` : ''}`],
    ['Changed', task.changed_files.join(', ')],
    [
      'Cost',
      `${costText(task.cost_usd, task.known_cost_usd)}${task.cost_is_estimate ? ' (estimated)' : ''}${task.paid_by ? `; ${PAYERS[task.paid_by]} pays` : ''}`,
    ],
    ['Next', task.next],
  ];
  const checks = task.checks.map(({ name, status, failures, output }) => {
    const line = `${name}: ${status.replaceAll('_', ' ')}${failures > 0 ? ` (failures: ${failures})` : ''}`;
    return output ? `${line}\n${indent(tail(output, 2_000), '  | ')}` : line;
  });
  const messages = task.messages.map(({ text, heard_by }) => {
    const outcome = heard_by
      ? `given to attempt ${heard_by}`
      : live
        ? 'not given yet: for the running agent if it listens, else the next attempt'
        : 'waits for the next attempt';
    return `${oneLine(text, 100)} (${outcome})`;
  });
  const sections: [string, string[]][] = [
    ['Checks', checks.length > 0 ? checks : ['none: the result is UNCHECKED']],
    ['Evidence', evidenceLines(task)],
    [
      'Attempts',
      [
        ...task.attempts.map((attempt) => attemptLine(attempt.id, attempt)),
        ...task.reviews.map((review) => attemptLine(reviewName(review.id), review)),
      ],
    ],
    ['Not part of the work', leftoverLines(task)],
    ['Messages', messages],
    ['The agent says', task.summary ? [task.summary] : []],
    ['History', task.history.map(({ at, text }) => `${clockTime(at)} ${oneLine(text, 300)}`)],
  ];
  return [
    `${taskLine(task)}\n${columns(facts.flatMap(([name, value]) => (value ? [[`  ${name}`, value]] : [])))}`,
    ...sections
      .filter(([, lines]) => lines.length > 0)
      .map(([name, lines]) => `${name}\n${indent(lines.join('\n'), '  ')}`),
  ].join('\n\n');
}

function evidenceLines({ proof, evidence }: TaskView): string[] {
  const doubts = evidence.doubts.map(({ text, detail, cleared_by }) => ({
    text,
    detail: detail ?? undefined,
    clearedBy: cleared_by ?? undefined,
  }));
  const assessment = {
    proof: proof && { kind: proof, detail: evidence.proof_detail ?? '' },
    doubts,
    untried: evidence.not_tried,
  };
  return assessmentLines(assessment, Infinity);
}

export function leftoverLines({ leftovers }: TaskView): string[] {
  return leftovers.map(({ what, kept_at }) => `${kept_at ? `kept at ${kept_at}` : 'deleted'}: ${what}`);
}

function attemptLine(name: string, attempt: AttemptView): string {
  const { agent, started_at, ended_at, cause, cost_usd, tokens } = attempt;
  const time = duration((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at));
  const unpriced = tokens ? `, ${tokens.input + tokens.output} tokens, cost unknown` : '';
  const line = `${name} on ${agent}${attempt.host ? ` at ${attempt.host}` : ''}, ${time}${cost_usd === null ? unpriced : `, ${dollars(cost_usd)}`}: ${attempt.outcome === 'died' ? cause : attempt.outcome}`;
  const edits =
    attempt.failed_edit_warnings > 0 && `  warned of three failed edits in a row (${attempt.failed_edit_warnings}x)`;
  return [line, attempt.question && indent(attempt.question, '  > '), edits, cause && deathDetail(attempt)]
    .filter(Boolean)
    .join('\n');
}

function deathDetail({ evidence, recovery }: AttemptView): string {
  return `  evidence: ${evidence}\n  heeler:   ${recovery ?? 'saving the work'}`;
}

export function deathList(deaths: DeathView[]): string {
  const entry = (death: DeathView): string =>
    `${death.role === 'reviewer' ? 'review of ' : ''}${death.id}  ${death.cause}  on ${death.agent}, ${ago(death.ended_at as string)}\n${deathDetail(death)}`;
  return deaths.map(entry).join('\n') || 'No attempt has died.';
}
