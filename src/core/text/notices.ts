import type { Account, Pause } from '../account/account.ts';
import { openDoubts } from '../gate/assessment.ts';
import { branchOf } from '../ids.ts';
import { NOBODY } from '../notice.ts';
import type { CheckResult, Denial } from '../task/checks.ts';
import { costOf, isEstimated, paidBy } from '../task/cost.ts';
import { endingOf, stateOf } from '../task/phase.ts';
import { lastWorker, type Task, unresolved, workersOf } from '../task/task.ts';
import { assessmentLines } from './doubts.ts';
import { excerpt } from './failures.ts';
import { clip, costText, dollars, duration, indent, listed, oneLine, plural } from './format.ts';
import { inPlaceLines } from './in-place.ts';

const KEPT_SHOWN = 5;

const STATUS_WORDS: Record<CheckResult['status'], string> = {
  passed: 'passed',
  flaky: 'is flaky: it failed, and then passed',
  skipped: 'skipped',
  failed: 'failed',
  timed_out: 'timed out',
  cannot_run: 'could not run',
  fails_on_base: 'fails on the base too',
};

export function checkOutcome({ name, status }: CheckResult): string {
  return `${name} ${STATUS_WORDS[status]}`;
}

/** Short enough to act on: the outcome, the evidence, where the work is, and the next command. */
export function endingNotice(task: Task, waiting: string[]): string {
  const [{ results }, state, ending] = [task, stateOf(task), endingOf(task)];
  const outcome = state === 'done' ? task.overall : ending?.reason;
  const [firstFailure] = state === 'escalated' ? unresolved(task) : [];
  const unheard = state === 'done' ? task.messages.filter((message) => message.heardBy === null).length : 0;
  const isInDoubt =
    ending?.reason === 'needs_review' && openDoubts(task.assessment).length > 0 && !task.work?.secrets.length;
  const detail = clip(ending?.detail ?? '', 1_500);
  // Its further lines are quoted, so that none can pass for heeler's own.
  const question = detail.replace(/\r\n?|\n/g, '\n  > ');
  const denials = deniedTo(task);
  const inCheckout = [...new Set(task.attempts.flatMap(({ activity }) => activity?.changedInCheckout ?? []))];
  const lines = [
    `${task.id} ${state}${outcome ? ` (${outcome})` : ''}: ${task.spec.title}`,
    task.work?.report && `Report: ${task.work.report}`,
    isInDoubt ? 'A person should look.' : ending?.reason === 'blocked' ? question : detail,
    task.overall === 'UNCHECKED' && `No check was run on this work${whyUnchecked(task)}.`,
    results.length > 0 &&
      `Checks: ${listed(
        results.map((result) => oneLine(checkOutcome(result), 100)),
        8,
      )}`,
    firstFailure?.output && indent(excerpt(firstFailure.output), '  | '),
    ...(task.assessment.proof ? assessmentLines(task.assessment) : []),
    denials.length > 0 &&
      `Denied: ${listed(
        denials.map(({ what }) => oneLine(what, 100)),
        3,
        '; ',
      )}`,
    denials.length > 0 && `To allow it: ${listed([...new Set(denials.map(({ allow }) => allow))], 3, '; ')}`,
    mayNeedMoreRights(task) &&
      'It ran confined. If it passes by hand, it may need writable = [...] or confine = false in heeler.toml.',
    inCheckout.length > 0 && `Its agent also changed your checkout, ${task.spec.checkout}: ${listed(inCheckout, 10)}`,
    whereabouts(task),
    task.pull && `Pull request: ${task.pull.url}`,
    ...inPlaceLines(task),
    ...leftoverLines(task),
    task.attempts.length > 0 && `Cost: ${costLine(task)}`,
    task.summary && `The agent says:\n${indent(clip(task.summary.trim(), 800), '  > ')}`,
    task.attempts.some(({ editWarnings }) => editWarnings > 0) && 'Three of its edits in a row failed at some point.',
    unheard > 0 && `${plural(unheard, 'message')} never reached the agent.`,
    waiting.length > 0 && `Waiting for it: ${listed(waiting, 20)}`,
    state !== 'cancelled' && `Next: ${nextStep(task)}`,
  ];
  return lines.filter(Boolean).join('\n');
}

/** An agent that was denied a thing does not try it again, so the cause of an escalation may lie in an earlier attempt. */
function deniedTo(task: Task): Denial[] {
  const sinceRetry = workersOf(task).filter(({ startedAt }) => startedAt >= task.retriedAt);
  const attempts = stateOf(task) === 'escalated' ? sinceRetry : [lastWorker(task)];
  const denials = [
    ...unresolved(task).flatMap(({ refusals }) => refusals ?? []),
    ...attempts.flatMap((attempt) => attempt?.activity?.denials ?? []),
  ];
  return [...new Map(denials.map((denial) => [denial.what, denial])).values()];
}

/** A command that fails without the work, and does not say why, may have been stopped by its sandbox. */
function mayNeedMoreRights(task: Task): boolean {
  const failsWithoutWork = endingOf(task)?.reason === 'setup_failed' || endingOf(task)?.reason === 'base_failing';
  return failsWithoutWork && unresolved(task).some(({ refusals }) => refusals?.length === 0);
}

/** A marker that misspells its team is spared that team's checks, which its reader must be able to see. */
function whyUnchecked({ spec, owners, results }: Task): string {
  if (results.some(({ status }) => status === 'skipped')) return ": it changes no file in any check's paths";
  if (!spec.fromMarker || owners.includes(NOBODY)) return '';
  if (spec.team === null) return ': neither its marker nor task-timers.json names a team';
  return `: the settings have no checks for a team ${JSON.stringify(oneLine(spec.team, 100))}`;
}

export function costLine(task: Task): string {
  const { usd, knownUsd } = costOf(task.attempts);
  const attempts = plural(workersOf(task).length, 'attempt');
  const payer = {
    api_key: ', paid by API key',
    subscription: ', covered by a subscription',
    extra_usage: ', paid as extra usage',
    none: '',
  };
  const estimated = isEstimated(task.attempts) ? ' (estimated)' : '';
  return `${costText(usd, knownUsd)}${estimated}${payer[paidBy(task) ?? 'none']}, ${attempts}`;
}

function leftoverLines(task: Task): (string | false)[] {
  const { id, kept, dropped, work } = task;
  const ending = endingOf(task);
  const suspects = ending?.reason === 'needs_review' ? [] : (work?.suspects ?? []);
  return [
    suspects.length > 0 && `Something looks like a secret in: ${listed(suspects)}`,
    ...kept.slice(-KEPT_SHOWN).map(({ what, place }) => `Kept at ${place}: ${oneLine(what, 300)}`),
    kept.length > KEPT_SHOWN && `\`heeler show ${id}\` lists ${kept.length - KEPT_SHOWN} more that were kept.`,
    dropped.length > 0 && `Deleted from its worktree, and in no commit: ${listed(dropped, 10)}`,
    Boolean(work?.secrets.length) &&
      ending?.reason !== 'needs_review' &&
      'If that is no secret, add its name to not_secret under [gate], and accept.',
  ];
}

function whereabouts({ id, spec, work, merged, pull }: Task): string {
  if (!work?.snapshot) return '';
  const files = plural(work.fileCount, 'file');
  if (merged && 'commit' in merged)
    return `Merged: ${files} into ${pull?.base ?? spec.target}${spec.remote ? ` of ${spec.remote}` : ''} at ${merged.commit.slice(0, 10)}`;
  if (work.commit === null) return `Changed: ${files} in ${spec.sharedDir}`;
  const branch = `Branch: ${branchOf(id)}${spec.remote ? ` of ${spec.remote}` : ''} at ${work.commit.slice(0, 10)}, ${files} changed`;
  return merged ? `${branch}\nPull request: ${merged.url}` : branch;
}

export function nextStep(task: Task): string {
  const { id, work, merged, spec, gate } = task;
  const heeler = (command: string, rest = ''): string => `heeler ${command} ${id}${rest}`;
  if (stateOf(task) === 'done') {
    if (merged || !work?.commit || work.fileCount === 0) return heeler('ack');
    const land =
      gate.checks.length > 0 && unresolved(task).length === 0 && spec.target && !spec.readOnly
        ? heeler('merge')
        : `git ${spec.remote ? `pull --no-rebase ${gate.remote}` : 'merge'} ${branchOf(id)}`;
    return `${heeler('diff')}, then ${land} and ${heeler('ack')}`;
  }
  const startAgain = `${heeler('accept')}, ${heeler('cancel')}, or ${heeler('retry')} and start its agent again`;
  switch (endingOf(task)?.reason) {
    case 'needs_review':
      return `${heeler('diff')}, then ${heeler('accept')} or ${heeler('retry', ' --note TEXT')}`;
    case 'base_failing':
      return `fix the base and ${heeler('check')} or ${heeler('retry')}; if fixing it is the task, ${heeler('retry', ' --check NAME')}`;
    case 'merge_failed':
      return `fix the cause, then ${heeler('merge')}; or ${heeler('retry', ' --note TEXT')}`;
    case 'max_rounds':
    case 'ci_failed':
      return `${heeler('retry', ' --note TEXT')} for more, ${heeler('accept')} to go on watching it as it is, or ${heeler('cancel')}`;
    case 'died':
    case 'cannot_dispatch':
      return startAgain;
    case 'check_failed':
      return `${heeler('open')} and ${heeler('check')}, or ${heeler('retry')} to give it to its agent`;
    case 'no_change':
      return `${heeler('cancel')} if it is right, or ${heeler('retry', ' --note TEXT')}`;
    case 'blocked':
      return heeler('retry', ' --note ANSWER') + (spec.attached ? ', and start its agent again' : '');
    case 'setup_failed':
    case 'check_cannot_run':
    case 'permission_denied':
      return `fix the cause, then ${spec.attached ? startAgain : heeler('retry')}`;
    default:
      return `${heeler('retry', ' --note TEXT')} or ${heeler('cancel')}`;
  }
}

export function pauseNotice({ name, fruitless }: Account, pause: Pause, now: number): string {
  const resume = `heeler resume ${name}`;
  const wait = duration((pause.until ?? now) - now);
  const byItself = pause.stated
    ? `Work goes on by itself in ${wait}.`
    : `heeler tries again in ${wait}, and keeps trying.`;
  const advice: Record<Pause['cause'], string> = {
    auth: `Install or upgrade it, log in, or fix its key or command. Then run \`${resume}\` from a shell in which it works.`,
    billing: `Add credit or raise the spend limit, then run \`${resume}\`.`,
    usage_limit: byItself,
    rate_limit: byItself,
    network: byItself,
    breaker: `Attempts of ${listed(fruitless)} died in a row without progress. ${byItself} Once it is fixed, \`${resume}\`.`,
  };
  return `${name} is paused (${pause.cause}): ${oneLine(pause.evidence, 300)}\n${advice[pause.cause]}`;
}

export function dailyBudgetNotice(budgetUsd: number): string {
  const advice = 'It goes on at midnight, or when you raise daily_budget_usd in config.toml.';
  return `Work that no subscription covers is paused (budget): it has cost ${dollars(budgetUsd)} or more today.\n${advice}`;
}

export function lowDiskNotice(why: string): string {
  return `No new attempt starts (low_disk): ${why}.\nFree some space, for example with \`heeler gc\`, and work goes on by itself.`;
}

export function blockedNotice({ spec }: Task, batch: string[], why: string): string {
  return `The merge of ${listed(batch)} into ${spec.target} waits: ${why}\nIt goes on by itself once the way is clear.`;
}
