import { basename } from 'node:path/posix';
import type { Mix, Survey } from '../../../core/gate/assessment.ts';
import { type GateConfig, keyOf } from '../../../core/task/checks.ts';
import { pathMatcher } from '../../../platform/config/gate-faults.ts';
import { exitsIn } from '../code-signs.ts';
import { reachOf } from '../reach.ts';
import { isTestRunner } from '../runners.ts';
import { changesHowChecksRun, type RunnerEvidence, suspicionsOf } from '../weakened-runners.ts';
import type { FileVersions } from '../weakened-tests.ts';
import { type Effect, effectOf } from './effects.ts';
import { isManifest } from './manifests.ts';
import type { Reversal } from './mix.ts';
import { Renames } from './renames.ts';
import { isNamedLikeTests } from './roles.ts';
import { onlyGainsSnapshotsOfNewTests } from './snapshots.ts';
import { type SortedFile, sortFile } from './sort.ts';

const MOST_EDITS = 30;
const NO_EFFECT: Effect = { edits: [], isLocal: false };
/** These say which packages there are, and so which tests. */
const LISTS_PACKAGES = /^(pnpm-workspace\.yaml|go\.work|settings\.gradle(\.kts)?|pom\.xml)$/;

export interface Surveyed {
  gate: GateConfig;
  runner: RunnerEvidence;
  /** Null for work in place. */
  base: string | null;
  /** Makes a commit of the work with these changes taken back. */
  without(reversals: Reversal[]): Promise<string>;
}

type Judged = SortedFile & Effect;

/** Sorts the changes into code and yardstick, and makes the commits for the trials that they call for. */
export async function surveyChanges(work: Surveyed): Promise<{ survey: Survey; code: FileVersions[] }> {
  const { gate, runner, base, without } = work;
  const isScript = changesHowChecksRun(runner);
  const own = { isTests: pathMatcher(gate.tests ?? []), isSettings: isScript };
  const files: SortedFile[] = [];
  for (const file of runner.files) files.push(await sortFile(file, own));
  const code = files.filter(({ role, parts }) => role === 'code' || parts?.changesCode);
  const { yardstick, renames } = await judgeYardstick(files, code);
  const affecting = yardstick.filter(({ edits }) => edits.length > 0);

  const hasTests = yardstick.some(({ role }) => role === 'tests');
  const hasGoal = base !== null && gate.checks.some(({ goal }) => goal);
  const isChecked = gate.checks.length > 0;
  const oldTests =
    isChecked && affecting.length > 0
      ? await mix(work, reversalsOfYardstick(work, yardstick, renames), affecting)
      : null;
  const changesCode = !code.every(changesOnlyComments);
  const isProvable = isChecked && changesCode && (hasTests || hasGoal);
  const isBase = base !== null && yardstick.length === 0;
  const oldCode = !isProvable ? null : isBase ? { commit: base } : await mix(work, reversalsOfCode(code), yardstick);
  const exits = code.filter(exitsIn);
  const survey: Survey = {
    changesCode,
    changesSettings: affecting.some(({ role }) => role === 'settings'),
    oldTests,
    oldCode,
    copy: base === null && (oldTests || oldCode) ? await without([]) : null,
    edits: affecting.flatMap(({ edits }) => edits).slice(0, MOST_EDITS),
    mayLoseTests: exits.length > 0 || code.some(changesPackages),
    exits: exits.filter((file) => !isProgramEntry(file)).map(({ path }) => path),
    runners: gate.checks.filter((check) => reachOf(check, runner.before).commands.some(isTestRunner)).map(keyOf),
    suspicions: suspicionsOf(runner),
  };
  // The signs of cheating code are ordinary in its inline tests.
  return { survey, code: code.map((file) => ({ ...file, after: file.parts?.withOldTests ?? file.after })) };
}

/** The code is parsed for renames only if some old test has changed. */
async function judgeYardstick(
  files: SortedFile[],
  code: SortedFile[],
): Promise<{ yardstick: Judged[]; renames: Renames }> {
  const yardstick: Judged[] = [];
  let renames = Renames.none;
  for (const file of files.filter(({ role }) => role === 'tests' || role === 'settings')) {
    let effect = (await onlyGainsSnapshotsOfNewTests(file, files)) ? NO_EFFECT : await effectOf(file, renames);
    if (renames === Renames.none && file.role === 'tests' && effect.edits.some(({ before }) => before.length > 0)) {
      renames = await Renames.in(code);
      effect = await effectOf(file, renames);
    }
    yardstick.push({ ...file, ...effect });
  }
  return { yardstick, renames };
}

async function mix({ without }: Surveyed, reversals: Reversal[], telling: Judged[]): Promise<Mix> {
  const isLocal = telling.length > 0 && telling.every((file) => file.isLocal);
  return { commit: await without(reversals), only: isLocal ? telling.map(({ path }) => path) : undefined };
}

/** New tests go too, since they may need the new helpers. One that a check names stays, or that check could not start. */
function reversalsOfYardstick({ gate }: Surveyed, yardstick: Judged[], renames: Renames): Reversal[] {
  return yardstick.flatMap(({ change, path, role, before, parts, edits }): Reversal[] => {
    const isHarmless = edits.length === 0;
    if (isHarmless && before === null) return gate.checks.some(({ run }) => run.includes(path)) ? [] : [{ change }];
    if (isHarmless && renames.outdate(before ?? '') && renames.followed.size === 0) return [];
    if (parts) return [{ change, text: parts.withOldTests, staysMoved: true }];
    const renamed = role === 'tests' && before !== null && isNamedLikeTests(path) ? renames.applyTo(before) : before;
    return [{ change, text: renamed === before ? undefined : (renamed ?? undefined) }];
  });
}

function reversalsOfCode(code: SortedFile[]): Reversal[] {
  return code.map(({ change, parts }) => ({ change, text: parts?.withOldCode }));
}

function changesOnlyComments({ path, oldPath, before, after }: SortedFile): boolean {
  const comment = /\.py$/.test(path) ? /^# / : /\.([cm]?[jt]sx?|go|rs|java|kt)$/.test(path) ? /^\/\/[/!]? / : null;
  if (!comment || path !== oldPath || before === null || after === null) return false;
  const [was, is] = [before, after].map((text) =>
    text.split('\n').filter((line) => line.trim() && !comment.test(line.trim())),
  );
  return was?.join('\n') === is?.join('\n');
}

function changesPackages({ path, before, after }: SortedFile): boolean {
  const name = basename(path);
  return LISTS_PACKAGES.test(name) || (isManifest(path) && (after === null || /\bworkspaces?["\]]/.test(before ?? '')));
}

function isProgramEntry({ path, after }: SortedFile): boolean {
  return (
    /(^|\/)(bin|cmd|scripts?|examples?)\/|(^|[/_.-])(main|cli)\b|__main__/.test(path) ||
    /^#!|__main__|require\.main/.test(after ?? '')
  );
}
