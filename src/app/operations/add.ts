import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Input, Output } from '../../contract/operations.ts';
import type { PlannedTask } from '../../contract/views.ts';
import { BadInput, Refusal, required } from '../../core/errors.ts';
import { forgeToken } from '../../platform/config/forge-token.ts';
import { reportTemplate, teamInstructions } from '../../platform/config/texts.ts';
import { named } from '../../platform/config/validate.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { forgottenItems } from '../../platform/store/forgotten-items.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { expandTilde } from '../../platform/system/home.ts';
import { exclusively } from '../../platform/system/locks.ts';
import type { PlanEntries } from '../plans/entries.ts';
import { notesOn, notesOnAgents, notesOnParents, notesOnRepeats, notesOnWritable } from './add-notes.ts';
import { admit, sourceOf, VAULT_LOCK } from './admission.ts';
import { type Call, taskByPrefix, teamOf } from './call.ts';
import { type Draft, draftTask, type GateCache, type Source } from './draft.ts';
import { type Entry, readEntry, within } from './entries.ts';
import { withFleetAgents } from './hosts.ts';
import { entriesOfIssue } from './issue-entry.ts';
import { enlistOrchestrator } from './orchestrator.ts';
import { planName, readPlanFile } from './plan.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';
import { directoryOfTeam, type Site, surveySite } from './site.ts';
import { branchesAtStake, checkBranches, checkParents, withoutRepeats } from './vetting.ts';
import { viewer } from './views.ts';

type Services = TaskRecords & Environments & Uses<'forges' | 'hosts' | 'restartDue' | 'sessions' | 'store'>;

export async function add(services: Services, { dir, ...entry }: Input<'add'>, call: Call): Promise<Output<'add'>> {
  if (entry.prompt === undefined && entry.issue === undefined) throw new BadInput('prompt: is missing');
  const { tasks, notes } = await addPlan(services, { entry, dir }, call);
  return { task: required(tasks[0], 'the task'), notes };
}

export async function addPlan(services: Services, input: Input<'addPlan'>, caller: Call): Promise<Output<'addPlan'>> {
  const call = { ...caller, cwd: await directoryOf(caller, input.dir) };
  const plan = input.plan && planName(call, input.plan.file);
  return addEntries(services, await entriesOf(services, input, plan, call), { plan, isDryRun: input.dry_run }, call);
}

export async function addEntries(
  services: Services,
  { entries, notes }: PlanEntries,
  { plan, isDryRun }: { plan?: string; isDryRun?: boolean },
  call: Call,
): Promise<Output<'addPlan'>> {
  const restartDue = services.restartDue();
  if (restartDue) throw new Refusal(restartDue);
  const repo = checkoutRoot(call.cwd);

  const owners = isDryRun ? [] : await enlistOrchestrator(services, call);
  const source = {
    ...sourceOf(services, call, repo, withFleetAgents(services, services.settings.strict(repo))),
    owners,
    plan,
  };
  const teams = new Map(
    [...new Set(entries.map(({ team }) => team))].map((name) => [name, teamOf(services, call, name)]),
  );
  for (const one of entries) one.team = teams.get(one.team);
  const siteOfTeam = await surveySites(services, source, entries, call.cwd);
  const gates: GateCache = new Map();
  const drafts = entries.map((one, index) =>
    within(one, () => draftTask(source, one, index, required(siteOfTeam.get(one.team), 'the site'), gates)),
  );

  await checkTokens(services, drafts);

  const { tasks, fresh, placeNotes } = await exclusively(VAULT_LOCK, async () => {
    const known = await findTasks(
      services.database,
      drafts.flatMap(({ task }) => [task.id, ...task.after]),
    );
    const fresh = withoutRepeats(drafts, known);
    checkParents(fresh, known);
    checkBranches(fresh);
    if (isDryRun) return { tasks: known, fresh, placeNotes: [] };
    const placeNotes = await services.hosts.place(repo, fresh, known);
    return { tasks: [...known, ...(await admit(services, source, fresh))], fresh, placeNotes };
  });

  const byId = new Map(tasks.map((task) => [task.id, task]));
  const view = viewer(services);
  const siteNotes = await Promise.all([...new Set(siteOfTeam.values())].map((site) => notesOn(site, fresh)));
  return {
    tasks: isDryRun ? [] : drafts.map(({ task }) => view(required(byId.get(task.id), task.id))),
    would_add: isDryRun ? fresh.map(previewOf) : undefined,
    notes: [
      ...notes,
      ...siteNotes.flat(),
      ...placeNotes,
      ...notesOnAgents(services, source, fresh),
      ...notesOnWritable(services, source, fresh),
      ...notesOnParents(fresh, tasks),
      ...notesOnRepeats(drafts, fresh, byId),
    ],
  };
}

async function directoryOf(call: Call, dir = '.'): Promise<string> {
  const cwd = resolve(call.cwd, expandTilde(dir));
  const stats = await stat(cwd).catch(() => null);
  if (!stats?.isDirectory()) throw new BadInput(`${cwd} ${stats ? '' : 'does not exist, so it '}is not a directory`);
  return cwd;
}

/** A token that the daemon lacks is heard of now, and not in the night. */
async function checkTokens({ home, settings }: Uses<'home' | 'settings'>, drafts: Draft[]): Promise<void> {
  const places = drafts.flatMap(
    ({ task: { spec, gate } }) => (spec.merge && gate.mergeVia === 'pr' && gate.forge) || [],
  );
  for (const place of new Map(places.map((one) => [`${one.url} ${one.tokenEnv}`, one])).values())
    await forgeToken(home, settings.current(null), place);
}

async function entriesOf(
  services: Services,
  { entry, plan }: Input<'addPlan'>,
  name: string | undefined,
  call: Call,
): Promise<PlanEntries> {
  const defaults = { ...entry, after: await withWholeIds(services, entry.after) };
  if (!plan && entry.issue !== undefined) return entriesOfIssue(services, defaults, call);
  if (!plan || !name) return { entries: [readEntry(defaults, '')], notes: [] };
  const { entriesOfPlan } = await import('../plans/entries.ts');
  const text = plan.text ?? (await readPlanFile(call, plan.file));
  const forgotten = await forgottenItems(services.database, name);
  return entriesOfPlan({ ...plan, text, name, defaults, forgotten }, (ids) => findTasks(services.database, ids));
}

/** What is no known task stays as it is, to be refused with the rest of the entry. */
async function withWholeIds(services: TaskRecords, after: unknown): Promise<unknown> {
  if (Array.isArray(after)) return Promise.all(after.map((id) => withWholeIds(services, id)));
  return typeof after === 'string' ? ((await taskByPrefix(services, after))?.id ?? after) : after;
}

function previewOf({ task: { id, spec, after }, maskedPrompt }: Draft): PlannedTask {
  return { id, title: spec.title, after, prompt: maskedPrompt };
}

/** Also reads each file that the tasks will need, so that a missing one is heard of now and not in the night. */
async function surveySites(
  services: Uses<'home' | 'settings'>,
  { repo, config, env }: Source,
  entries: Entry[],
  cwd: string,
): Promise<Map<string | undefined, Site>> {
  reportTemplate(services.home, repo, config);
  const [byTeam, byDir] = [new Map<string | undefined, Site>(), new Map<string, Site>()];
  const targets = [...new Set(entries.flatMap(({ target }) => target ?? []))];
  for (const entry of entries) {
    if (byTeam.has(entry.team)) continue;
    const dir = within(entry, () => directoryOfTeam(services, repo, entry.team)) ?? cwd;
    teamInstructions(services.home, repo, config, entry.team ?? null);
    const site = byDir.get(dir) ?? (await surveySite(services, dir, env, branchesAtStake(entries), targets));
    if (site.config.gate.reviewer) named(config.agents, site.config.gate.reviewer, 'agent');
    byDir.set(dir, site);
    byTeam.set(entry.team, site);
  }
  return byTeam;
}
