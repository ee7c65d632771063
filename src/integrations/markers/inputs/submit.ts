import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { keepSecretPrompts, promptRows, sourceOf, VAULT_LOCK } from '../../../app/operations/admission.ts';
import { internalCall, maskOf } from '../../../app/operations/call.ts';
import { type Draft, draftTask, type Source } from '../../../app/operations/draft.ts';
import type { Environments, Uses } from '../../../app/operations/services.ts';
import { directoryOfTeam, type Site, surveySite } from '../../../app/operations/site.ts';
import { LIMITS } from '../../../contract/limits.ts';
import { BadInput } from '../../../core/errors.ts';
import type { NewTask } from '../../../core/events.ts';
import { gateOfSettings } from '../../../platform/config/gate-source.ts';
import type { Layout } from '../../../platform/config/marker-layout.ts';
import { findReport } from '../../../platform/config/team-report.ts';
import { configuredTeam } from '../../../platform/config/teams.ts';
import { Git } from '../../../platform/git/git.ts';
import { checkoutRoot } from '../../../platform/git/repository.ts';
import { sizeOf } from '../../../platform/system/files.ts';
import { exclusively } from '../../../platform/system/locks.ts';
import { readTextFile } from '../../../platform/system/text.ts';
import { orNull } from '../disk.ts';
import type { Claim } from './claims.ts';

/** Hands claims to the core, with a task for each of those in `unknown`. Their checks get the daemon's environment. */
export async function submitClaims(
  services: Environments & Uses<'engine'>,
  layout: Layout,
  known: Claim[],
  unknown: Claim[],
): Promise<void> {
  const { vault, engine, settings } = services;
  const call = internalCall(process.env);
  const source = sourceOf(services, call, layout.root, settings.current(null));
  const drafter = new Drafter(services, layout, source);
  const drafts: Draft[] = [];
  for (const claim of unknown) drafts.push(await drafter.draft(claim));

  const claims = [...known, ...unknown];
  const markers = claims.map(({ team: _, text, ...marker }) => ({
    ...marker,
    text: maskOf(services, call, marker.task)(text),
    report: findReport(layout, [marker.name, marker.task]),
  }));
  await exclusively(VAULT_LOCK, async () => {
    const checked = drafts.filter(({ task }) => task.gate.checks.length > 0);
    const withoutEnvironment = [...known.map(({ task }) => task), ...checked.map(({ task }) => task.id)].filter(
      (id) => !vault.environment(id),
    );
    if (withoutEnvironment.length > 0) vault.keepEnvironment(withoutEnvironment, source.env);
    keepSecretPrompts(vault, checked);
    await engine.submit({ type: 'markers', markers, unknown: drafts.map(({ task }) => task) }, promptRows(drafts));
  });
}

/** Creates a task for finished work that heeler knows only from marker files. */
class Drafter {
  private readonly sites = new Map<string, Promise<Site>>();

  constructor(
    private readonly services: Uses<'home' | 'settings'>,
    private readonly layout: Layout,
    private readonly source: Source,
  ) {}

  /** If the team's settings are invalid, drafts the task without them. The claim then escalates with that error. */
  async draft(claim: Claim): Promise<Draft> {
    const team = claim.isBacklog ? undefined : configuredTeam(this.source.config, claim.team);
    try {
      return await this.draftFor(claim, team);
    } catch (error) {
      if (!(error instanceof BadInput) || team === undefined) throw error;
      claim.fault = error.message;
      return this.draftFor(claim, undefined);
    }
  }

  private async draftFor(claim: Claim, team: string | undefined): Promise<Draft> {
    const { services, layout, source } = this;
    const settings = team === undefined ? undefined : source.config.teams[team];
    const site = settings
      ? await this.site(directoryOfTeam(services, layout.root, team) ?? layout.root)
      : this.siteWithoutTeam();
    const prompt = this.promptOf(claim);
    const agent = prompt === null ? undefined : settings?.agent;
    const teams = team && settings ? { [team]: { ...settings, workspace: 'shared' as const } } : {};
    const config = { ...site.config, workspace: 'shared' as const, teams };
    const entry = {
      label: '',
      id: 'marker',
      team,
      agent: agent ?? 'claude',
      prompt: prompt ?? `Reported in events/${claim.name}.${claim.blocked ? 'escalate' : 'done'}`,
    };
    const draft = draftTask({ ...source, config, repo: site.git.cwd }, entry, 0, site);
    const { spec, gate, payer } = draft.task;
    const task: NewTask = {
      ...draft.task,
      id: claim.task,
      payer: agent ? payer : null,
      spec: {
        ...spec,
        team: configuredTeam(source.config, claim.team) ?? claim.team ?? null,
        // With its prompt and an agent for its team, it can be dispatched again.
        attached: agent ? null : 'late',
        firstAttempt: claim.attempt ?? 1,
        numbered: claim.attempt !== null,
        fromMarker: true,
        lacks: agent ? undefined : this.missingFor(claim, team, settings?.agent, prompt),
      },
      gate: { ...gate, checks: settings?.checks.length ? gate.checks : [], reviewer: null },
    };
    return { ...draft, task };
  }

  private missingFor(
    { name }: Claim,
    team: string | undefined,
    agent: string | undefined,
    prompt: string | null,
  ): string {
    const lacks = [
      prompt === null && `there is no prompt in ${join(this.layout.prompts, `${name}.md`)}`,
      !agent && (team === undefined ? 'it has no team in the settings' : `teams.${team}.agent is not set`),
    ];
    return lacks.filter(Boolean).join(', and ');
  }

  private site(dir: string): Promise<Site> {
    const site = this.sites.get(dir) ?? surveySite(this.services, dir, this.source.env, []);
    this.sites.set(dir, site);
    return site;
  }

  /** The site for a claim with no team. It has no checks, so the checkout and its settings are not read. */
  private siteWithoutTeam(): Site {
    const { root: dir } = this.layout;
    return {
      dir,
      git: new Git(checkoutRoot(dir), {}),
      repository: null,
      branches: new Set(),
      config: this.source.config,
      gate: gateOfSettings(this.source.config),
      gatesOfTargets: new Map(),
    };
  }

  /** The prompt file that another dispatcher wrote, if any. */
  private promptOf({ name, task }: Claim): string | null {
    const file = [name, task].map((id) => join(this.layout.prompts, `${id}.md`)).find((path) => existsSync(path));
    if (!file) return null;
    return orNull(() => sizeOf(file) <= LIMITS.promptBytes && readTextFile(file).replaceAll('\0', '').trim()) || null;
  }
}
