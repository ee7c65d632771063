import { agentCommand, resolveAgent } from '../agents/resolve.ts';
import type { Task } from '../core/task/task.ts';
import { listed } from '../core/text/format.ts';
import { uncommittedFiles } from '../git/repository.ts';
import type { Daemon } from './call.ts';
import type { Draft, Source } from './draft.ts';
import type { Site } from './site.ts';

/** What the user should know about tasks that have just been added. */
export async function notesOn(site: Site, allDrafts: Draft[]): Promise<string[]> {
  const { git, found, config } = site;
  const drafts = allDrafts.filter((draft) => draft.site === site);
  const inWorktree = drafts.some(({ task }) => task.spec.sharedDir === null);
  const findings = [
    inWorktree && found.setup && `set-up \`${found.setup}\``,
    ...found.checks.map(({ run }) => `check \`${run}\``),
  ].filter(Boolean);
  const isSeenAnyway = (path: string): boolean =>
    path === 'heeler.toml' || config.copy.includes(path.replace(/\/$/, ''));
  // The tasks are accepted already, so a failure here must not look like a refusal.
  const unseen = inWorktree
    ? (await uncommittedFiles(git, 'normal').catch(() => [])).filter((path) => !isSeenAnyway(path))
    : [];
  const notes = [
    drafts.length > 0 &&
      findings.length > 0 &&
      `there is no heeler.toml, so heeler uses what it found: ${findings.join(', ')}. \`heeler init\` writes it down`,
    drafts.some(({ task }) => task.gate.checks.length === 0 && !task.spec.readOnly) &&
      'no check is configured, so the result will be UNCHECKED; give one with --check',
    drafts.some(({ task }) => task.spec.gitDir === null) &&
      `${git.cwd} is not in a git repository, so the agent works in it directly`,
    unseen.length > 0 && `the task will not see these uncommitted changes: ${listed(unseen, 10)}`,
  ];
  return notes.filter((note) => typeof note === 'string');
}

export function notesOnAgents({ home }: Daemon, { config, env, repo }: Source, drafts: Draft[]): string[] {
  return [...new Set(drafts.map(({ task }) => task.spec.agent))].flatMap((name) => {
    const agent = resolveAgent(config, name, env);
    const notes = [
      !agentCommand(agent, [repo, home.root]) &&
        `${agent.program} is not installed or not on PATH, so ${name} will pause`,
      agent.adapter.payer(agent.env) === 'api_key' &&
        `an API key in the environment pays for ${name}, up to $${config.daily_budget_usd} a day (daily_budget_usd)`,
      config.budget_usd !== undefined &&
        !agent.adapter.structured &&
        `${name} reports no cost, so budget_usd does not bind it`,
    ];
    return notes.filter((note) => typeof note === 'string');
  });
}

export function notesOnParents(drafts: Draft[], known: Task[]): string[] {
  const parents = new Set(drafts.flatMap(({ task }) => task.after));
  return known
    .filter(({ id, state }) => parents.has(id) && state === 'escalated')
    .map(({ id }) => `${id} is escalated, so what follows it waits until it is retried or accepted`);
}
