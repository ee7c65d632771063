import { isPaidByUse } from '../../core/account/spend.ts';
import { presentHosts } from '../../core/hosts/host.ts';
import { isEscalated } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { listed } from '../../core/text/format.ts';
import { spendingOf } from '../../execution/agents/examine.ts';
import { agentCommand, payerOf, resolveAgent, standInAdvice, withFallbacks } from '../../execution/agents/resolve.ts';
import { writableFaults } from '../../execution/sandbox/examine.ts';
import { withoutSlash } from '../../platform/git/paths.ts';
import { uncommittedFiles } from '../../platform/git/repository.ts';
import { noteOnUnpushed } from '../../platform/git/target.ts';
import type { Draft, Source } from './draft.ts';
import { planName } from './plan.ts';
import type { Uses } from './services.ts';
import type { Site } from './site.ts';

/** What the user should know about tasks that have just been added. */
export async function notesOn(site: Site, allDrafts: Draft[]): Promise<string[]> {
  const { git, config } = site;
  const { found } = site.gate;
  const drafts = allDrafts.filter((draft) => draft.site === site);
  const inWorktree = drafts.some(({ task }) => task.spec.sharedDir === null);
  const findings = [
    inWorktree && found.setup && `set-up \`${found.setup}\``,
    ...found.checks.map(({ run }) => `check \`${run}\``),
  ].filter(Boolean);
  const plan = drafts[0]?.task.spec.plan;
  const isSeenAnyway = (path: string): boolean =>
    /(^|\/)(heeler\.toml|CLAUDE\.local\.md)$/.test(path) ||
    config.copy.includes(withoutSlash(path)) ||
    (plan !== undefined && plan === planName({ cwd: git.cwd, key: '' }, path));
  // The tasks are accepted already, so a failure here must not look like a refusal.
  const unseen = inWorktree ? (await uncommittedFiles(git).catch(() => [])).filter((path) => !isSeenAnyway(path)) : [];
  const notes = [
    ...(await notesOnPulls(site, drafts)),
    drafts.length > 0 &&
      findings.length > 0 &&
      `there is no heeler.toml, so heeler uses what it found: ${findings.join(', ')}. \`heeler init\` writes it down`,
    drafts.some(({ task }) => task.gate.checks.length === 0 && !task.spec.readOnly) &&
      'no check is configured, so the result will be UNCHECKED; give one with --check',
    drafts.some(({ task }) => task.spec.gitDir === null) &&
      `${git.cwd} is not in a git repository, so the agent works in it directly`,
    drafts.some(({ task }) => (task.spec.sharedDir ?? git.cwd) !== site.dir) &&
      `the agent, and the checks that have no dir, run at the top of the repository, not in ${site.dir}`,
    unseen.length > 0 && `the task will not see these uncommitted changes: ${listed(unseen, 10)}`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

async function notesOnPulls({ git }: Site, drafts: Draft[]): Promise<string[]> {
  // The placing of work that travels has its own note.
  const first = drafts.find(({ task: { spec, gate } }) => spec.merge && gate.mergeVia === 'pr' && !spec.remote);
  if (!first) return [];
  const [{ target }, { remote, upstream }] = [first.task.spec, first.task.gate];
  const unpushed = await noteOnUnpushed(git, upstream ?? remote, `${target}`);
  return [upstream && `its branch goes to ${remote}, and its pull request to ${upstream}`, unpushed].flatMap(
    (note) => note || [],
  );
}

export function notesOnAgents(
  { home, engine }: Uses<'engine' | 'home'>,
  { config, env, repo }: Source,
  drafts: Draft[],
): string[] {
  const bases = [repo, home.root];
  const named = drafts.flatMap(({ task }) => [task.spec.agent, task.gate.reviewer]);
  const hasBudget = config.budget_usd !== undefined || drafts.some(({ task }) => task.spec.budgetUsd !== null);
  return withFallbacks(config, named).flatMap((name) => {
    const agent = resolveAgent(config, name, env);
    const notes = [
      !agentCommand(agent, bases) &&
        !presentHosts(engine.fleet).some(({ offer }) => Object.hasOwn(offer.agents, name)) &&
        `${agent.program} is not installed or not on PATH, so ${engine.fleet.hosts.size > 0 ? 'the task waits for a host that has it' : `${name} will pause`}${standInAdvice(config, name, env, bases)}`,
      isPaidByUse(payerOf(agent, repo)) && spendingOf(config, name, agent, repo),
      hasBudget && !agent.adapter.meters && `${name} reports no cost, so budget_usd does not bind it`,
    ];
    return notes.filter((note) => typeof note === 'string');
  });
}

export function notesOnWritable({ home }: Uses<'home'>, { config }: Source, drafts: Draft[]): string[] {
  const places = new Map(drafts.map(({ task }) => [task.spec.checkout, task.spec]));
  return [...new Set([...places.values()].flatMap((place) => writableFaults(home, config, place)))];
}

export function notesOnParents(drafts: Draft[], known: Task[]): string[] {
  const parentsOf = (followers: Draft[]): Task[] => {
    const ids = new Set(followers.flatMap(({ task }) => task.after));
    return known.filter(({ id }) => ids.delete(id));
  };
  const escalated = parentsOf(drafts).filter(isEscalated);
  const carried = parentsOf(drafts.filter(({ task }) => task.spec.merge)).filter(
    ({ spec }) => !spec.merge && !spec.readOnly && spec.sharedDir === null,
  );
  return [
    ...escalated.map(({ id }) => `${id} is escalated, so what follows it waits until it is retried or accepted`),
    ...(carried.length > 0
      ? [`the work of ${listed(carried.map(({ id }) => id))} will be merged too, as part of what follows it`]
      : []),
  ];
}

export function notesOnRepeats(drafts: Draft[], fresh: Draft[], known: Map<string, Task>): string[] {
  const added = new Set(fresh);
  const repeats = drafts.filter((draft) => !added.has(draft)).map(({ task }) => task);
  const edited = repeats.filter(({ id, spec }) => known.get(id)?.spec.promptHash !== spec.promptHash);
  const ids = (tasks: { id: string }[]): string => listed(tasks.map(({ id }) => id));
  const notes = [
    repeats.length > 0 &&
      `${ids(repeats)} had been added already, and keeps the checks and flags that it was given then`,
    edited.length > 0 &&
      `the plan's text for ${ids(edited)} has changed since; \`heeler tell\` or \`heeler retry --note\` passes a change on`,
  ];
  return notes.filter((note) => typeof note === 'string');
}
