import { BadInput } from '../../core/errors.ts';
import type { NewTask } from '../../core/events.ts';
import { madeUpId, parseOutsideId, splitId } from '../../core/ids.ts';
import { mergeFault } from '../../core/task/actions.ts';
import type { Spec } from '../../core/task/task.ts';
import { oneLine } from '../../core/text/format.ts';
import { payerOf, resolveAgent } from '../../execution/agents/resolve.ts';
import { buildGate } from '../../platform/config/gate.ts';
import { refuseFaultyGate } from '../../platform/config/gate-faults.ts';
import type { Config } from '../../platform/config/schema.ts';
import { sealGate } from '../../platform/store/seal.ts';
import { digest } from '../../platform/system/files.ts';
import type { Environment, Home } from '../../platform/system/home.ts';
import type { Mask } from '../../platform/system/secrets.ts';
import type { Entry } from './entries.ts';
import type { Site } from './site.ts';

/** What all the entries of one request have in common. */
export interface Source {
  home: Home;
  repo: string;
  config: Config;
  env: Environment;
  mask: Mask;
  /** Made-up ids come from this, so a request that is sent again adds nothing twice. */
  key: string;
  owners: string[];
  plan?: string;
}

/** A task that has yet to be compared with those that exist. */
export interface Draft {
  task: NewTask;
  entry: Entry;
  site: Site;
  maskedPrompt: string;
}

/** Gates and payers are read from files, and most entries of a plan have the same. */
export type GateCache = Map<string, Pick<NewTask, 'gate' | 'payer'>>;

const BRANCH_NAME = /^(?!.*(\.\.|@\{))[^\s~^:?*[\\-][^\s~^:?*[\\]*$/;

export function draftTask(
  source: Source,
  entry: Entry,
  index: number,
  site: Site,
  cache: GateCache = new Map(),
): Draft {
  const { repo, config, env } = source;
  const { repository } = site;
  const team = entry.team === undefined ? undefined : config.teams[entry.team];
  const agent = entry.agent ?? team?.agent ?? config.agent;
  const { adapter } = resolveAgent(config, agent, env);
  if (adapter.isBoundToTeam && !team) throw new BadInput(`${agent} runs a task on its team's bot, so give it a --team`);
  const isShared = !repository || adapter.isBoundToTeam || (team?.workspace ?? config.workspace) === 'shared';
  if (!isShared && repository.head === null) {
    throw new BadInput(`${site.git.cwd} has no commits yet, so there is nothing to start from: make a first commit`);
  }
  if (entry.target !== undefined && isShared) throw new BadInput('a task that works in place has no target branch');
  if (entry.target !== undefined && !BRANCH_NAME.test(entry.target))
    throw new BadInput(`${JSON.stringify(entry.target)} is not a branch name`);
  if (entry.budget_usd !== undefined && !adapter.meters)
    throw new BadInput(`${agent} reports no cost, so a budget cannot be kept`);

  const id =
    entry.id === undefined
      ? { task: entry.derivedId ?? madeUpId(digest(`${source.key} ${index}`)), attempt: null }
      : parseOutsideId(entry.id);
  const maskedPrompt = source.mask(entry.prompt);
  const subject = entry.title && source.mask(entry.title.trim());
  const spec: Spec = {
    title: oneLine(subject ?? /\S.*/.exec(maskedPrompt)?.[0].replace(/^#+ /, '') ?? '', 72),
    subject,
    promptHash: digest(entry.prompt),
    repo,
    checkout: site.git.cwd,
    gitDir: repository?.gitDir ?? null,
    sharedDir: isShared ? (team?.dir ? site.dir : site.git.cwd) : null,
    target: isShared ? null : (entry.target ?? repository.branch),
    addedOn: repository?.head ?? null,
    agent,
    team: entry.team ?? null,
    priority: entry.priority ?? 0,
    readOnly: entry.read_only ?? false,
    changesTests: entry.changes_tests,
    merge: entry.merge ?? false,
    attached: null,
    firstAttempt: id.attempt ?? 1,
    numbered: id.attempt !== null,
    timeout: entry.timeout ?? null,
    budgetUsd: entry.budget_usd ?? null,
    plan: source.plan,
    issue: entry.issue,
  };
  const key = JSON.stringify([spec.team, agent, spec.target, entry.check]);
  const { gate, payer } = cache.get(key) ?? gateAndPayer(source, site, spec, entry.check ?? []);
  cache.set(key, { gate, payer });
  const fault = spec.merge && mergeFault(spec, gate);
  if (fault) throw new BadInput(`--merge is refused: ${fault}`);
  const after = [...new Set((entry.after ?? []).map((parent) => splitId(parent).task))];
  return {
    task: { id: id.task, spec, gate, payer, after, owners: source.owners },
    entry,
    site,
    maskedPrompt,
  };
}

function gateAndPayer(source: Source, site: Site, spec: Spec, goals: string[]): Pick<NewTask, 'gate' | 'payer'> {
  const { config, env } = source;
  const gateSource = site.gatesOfTargets.get(spec.target ?? '') ?? site.gate;
  const teamChecks = spec.team === null ? [] : (config.teams[spec.team]?.checks ?? []);
  const gate = sealGate(source.home, buildGate(gateSource, env, teamChecks, goals), source.mask);
  if (spec.sharedDir === null) refuseFaultyGate(gate, gateSource.project);
  return { gate, payer: payerOf(resolveAgent(config, spec.agent, env), spec.checkout) };
}
