import { count } from '../../contract/values.ts';
import { BadInput } from '../../core/errors.ts';
import { repositoryOf } from '../../core/forge/issue.ts';
import type { ForgePlace } from '../../core/forge/pull.ts';
import type { Task } from '../../core/task/task.ts';
import { type IssueText, issuePrompt } from '../../core/text/issue.ts';
import { validate } from '../../platform/config/validate.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { digest } from '../../platform/system/files.ts';
import type { PlanEntries } from '../plans/entries.ts';
import { type Call, taskEnvironment } from './call.ts';
import { type Entry, type RawEntry, readEntry } from './entries.ts';
import type { Uses } from './services.ts';
import { type Site, surveySite } from './site.ts';

export function forgeOfSite({ gate: { route }, config }: Site): ForgePlace {
  if (!config.forge) throw new BadInput('issues need a [forge] table in heeler.toml');
  if (!route?.forge) throw new BadInput(route?.pullFault ?? 'the repository has no forge');
  return route.forge;
}

/** The issue's task if it has one, and the id that is its own. Another repository's issue may have the plain one. */
export async function issueTasks(
  { database }: Uses<'database'>,
  place: ForgePlace,
  number: number,
): Promise<{ id: string; existing: Task | undefined }> {
  const repository = repositoryOf(place);
  const [plain, unique] = [`issue-${number}`, `issue-${number}-${digest(repository).slice(0, 6)}`];
  const known = await findTasks(database, [plain, unique]);
  const existing = known.find(({ spec }) => spec.issue && repositoryOf(spec.issue.place) === repository);
  return { id: existing?.id ?? (known.some(({ id }) => id === plain) ? unique : plain), existing };
}

/** A prompt among the flags is the user's own word on the issue. */
export async function entryOfIssue(
  services: Uses<'database'>,
  place: ForgePlace,
  issue: IssueText & { url: string },
  { prompt, ...flags }: RawEntry,
): Promise<Entry> {
  const text = [issuePrompt(issue), prompt && `The person in charge of this task adds:\n${prompt}`].filter(Boolean);
  const { number, url } = issue;
  const entry = readEntry({ ...flags, prompt: text.join('\n\n') }, '');
  const derivedId = entry.id === undefined ? (await issueTasks(services, place, number)).id : undefined;
  return { ...entry, derivedId, issue: { place, number, url } };
}

/** For `add --issue`. */
export async function entriesOfIssue(
  services: Uses<'database' | 'forges' | 'home' | 'settings'>,
  { issue: given, ...flags }: RawEntry,
  call: Call,
): Promise<PlanEntries> {
  const number = validate(count, given, 'the issue', ' ');
  const site = await surveySite(services, checkoutRoot(call.cwd), taskEnvironment(services, call), []);
  const [place, { forge, merge }] = [forgeOfSite(site), site.config];
  const issue = await (await services.forges()).readIssue(place, number, forge?.trusted ?? []);
  const isForPull = merge.via === 'pr' && !flags.read_only;
  const entry = await entryOfIssue(services, place, issue, { ...flags, merge: flags.merge ?? isForPull });
  const caution = `${issue.author} wrote the issue and is not trusted; the agent gets it as it reads now`;
  return { entries: [entry], notes: issue.isByStranger ? [caution] : [] };
}
