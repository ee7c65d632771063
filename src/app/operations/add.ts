import { existsSync } from 'node:fs';
import { BadInput, Refusal } from '../../core/errors.ts';
import type { Task } from '../../core/task/task.ts';
import { reportTemplate, teamInstructions } from '../../platform/config/texts.ts';
import { named } from '../../platform/config/validate.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { findTasks } from '../../platform/store/tasks.ts';
import { exclusively } from '../../platform/system/locks.ts';
import { notesOn, notesOnAgents, notesOnParents, notesOnRepeats, notesOnWritable } from './add-notes.ts';
import { admit, sourceOf, VAULT_LOCK } from './admission.ts';
import type { Call, Daemon } from './call.ts';
import { draftTask, type Source } from './draft.ts';
import { type Entry, type Plan, type RawEntry, readEntry, readPlan, within } from './entries.ts';
import { withFleetAgents } from './hosts.ts';
import { enlistOrchestrator } from './orchestrator.ts';
import { directoryOfTeam, type Site, surveySite } from './site.ts';
import { branchesAtStake, checkBranches, checkParents, withoutRepeats } from './vetting.ts';
import { type TaskView, taskView } from './views.ts';

export interface Added {
  tasks: TaskView[];
  /** What the user should know, such as files that the tasks will not see. */
  notes: string[];
}

/** Adds one task or a plan, all or none. */
export async function add(
  daemon: Daemon,
  { entry, plan }: { entry: RawEntry; plan?: Plan },
  call: Call,
): Promise<Added> {
  const entries = plan ? readPlan(plan, entry) : [readEntry(entry, '')];
  if (!existsSync(call.cwd)) throw new BadInput(`${call.cwd} does not exist`);
  const restartDue = daemon.restartDue();
  if (restartDue) throw new Refusal(restartDue);
  if (!daemon.cluster && entries.some(({ host }) => host !== undefined))
    throw new BadInput(`--host needs several machines, and ${daemon.home.config} sets no database`);
  const repo = checkoutRoot(call.cwd);

  const owners = await enlistOrchestrator(daemon, call);
  const source = { ...sourceOf(daemon, call, repo, withFleetAgents(daemon, daemon.settings.strict(repo))), owners };
  const siteOfTeam = await surveySites(daemon, source, entries, call.cwd);
  const drafts = entries.map((one, index) =>
    within(one, () => draftTask(source, one, index, siteOfTeam.get(one.team) as Site)),
  );

  const { tasks, fresh, placeNotes } = await exclusively(VAULT_LOCK, async () => {
    const known = await findTasks(
      daemon.database,
      drafts.flatMap(({ task }) => [task.id, ...task.after]),
    );
    const fresh = withoutRepeats(drafts, known);
    checkParents(fresh, known);
    checkBranches(fresh);
    const placeNotes = (await daemon.cluster?.place(repo, fresh, known)) ?? [];
    return { tasks: [...known, ...(await admit(daemon, source, fresh))], fresh, placeNotes };
  });

  const byId = new Map(tasks.map((task) => [task.id, task]));
  const context = daemon.engine.context();
  const views = drafts.map(({ task }) => taskView(byId.get(task.id) as Task, daemon.engine.fleet, context));
  const siteNotes = await Promise.all([...new Set(siteOfTeam.values())].map((site) => notesOn(site, fresh)));
  return {
    tasks: views,
    notes: [
      ...siteNotes.flat(),
      ...placeNotes,
      ...notesOnAgents(daemon, source, fresh),
      ...notesOnWritable(daemon, source, fresh),
      ...notesOnParents(fresh, tasks),
      ...notesOnRepeats(drafts, fresh),
    ],
  };
}

/** Also reads each file that the tasks will need, so that a missing one is heard of now and not in the night. */
async function surveySites(
  daemon: Daemon,
  { repo, config, env }: Source,
  entries: Entry[],
  cwd: string,
): Promise<Map<string | undefined, Site>> {
  reportTemplate(daemon.home, repo, config);
  const [byTeam, byDir] = [new Map<string | undefined, Site>(), new Map<string, Site>()];
  for (const entry of entries) {
    if (byTeam.has(entry.team)) continue;
    const dir = within(entry, () => directoryOfTeam(daemon, repo, entry.team)) ?? cwd;
    teamInstructions(daemon.home, repo, config, entry.team ?? null);
    const site = byDir.get(dir) ?? (await surveySite(daemon, dir, env, branchesAtStake(entries)));
    if (site.config.gate.reviewer) named(config.agents, site.config.gate.reviewer, 'agent');
    byDir.set(dir, site);
    byTeam.set(entry.team, site);
  }
  return byTeam;
}
