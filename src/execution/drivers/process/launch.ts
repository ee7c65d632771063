import { mkdirSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Cause } from '../../../core/death.ts';
import { required } from '../../../core/errors.ts';
import { budgetOf } from '../../../core/task/limits.ts';
import { latestAttempt } from '../../../core/task/task.ts';
import { houseRules } from '../../../core/text/brief.ts';
import { reportTemplate } from '../../../platform/config/texts.ts';
import { openGate } from '../../../platform/store/seal.ts';
import { type Environment, type Home, PRIVATE_DIRECTORY } from '../../../platform/system/home.ts';
import { findProgram } from '../../../platform/system/programs.ts';
import { type Agent, agentCommand } from '../../agents/resolve.ts';
import { versionFault } from '../../agents/version.ts';
import { confined, environmentIn, sandboxTools } from '../../jobs/confinement.ts';
import type { JobContext } from '../../jobs/context.ts';
import type { Launch } from '../../runs/keeper.ts';
import { mailboxOf } from '../../runs/mailbox.ts';
import type { Access } from '../../sandbox/access.ts';
import { makeFolders } from '../../sandbox/confine.ts';
import { isWithin } from '../../sandbox/paths.ts';

export class CannotStart extends Error {
  constructor(
    override readonly cause: Cause,
    message: string,
  ) {
    super(message);
  }
}

const WORKER_COMMANDS = ['heeler done', 'heeler blocked'];

/** The command, environment and input of the task's current attempt. */
export async function launchOf(context: JobContext, agent: Agent, access: Access, prompt: string): Promise<Launch> {
  const { task, config } = context;
  const { runDir, workspace: cwd } = access.request;
  const { home } = context.resources;
  const { spec } = task;
  const gate = openGate(home, task.gate);
  const { role, resumed, agent: name } = latestAttempt(task);
  const command = agentCommand(agent, [spec.repo, home.root, cwd]);
  if (!command)
    throw new CannotStart('auth', `the program ${agent.program} is not installed, not on PATH or not executable`);
  const outdated = await versionFault(agent, command);
  if (outdated) throw new CannotStart('auth', outdated);

  const variables = { ...(await context.runVariables()), HEELER_ROLE: role, HEELER_PROMPT_FILE: join(runDir, 'in') };
  const env = withHeeler({ ...environmentIn(context, cwd, agent.env), ...variables }, home);
  const budget = agent.settings.outside_budgets ? null : budgetOf(config, task);
  const rules =
    role === 'worker'
      ? houseRules({ ...task, gate }, reportTemplate(home, spec.repo, config))
      : 'You are reviewing unattended. Change nothing.';
  const tools = agent.permissions === 'workspace' ? await sandboxTools(context) : null;
  const mailbox = mailboxOf(runDir);
  mkdirSync(mailbox, PRIVATE_DIRECTORY);
  // An agent's own sandbox cannot keep a folder closed beneath an open one.
  const isSafe = (dir: string): boolean => tools !== null || !access.guarded.some((closed) => isWithin(closed, dir));
  const hasOwnSandbox = !tools && agent.permissions === 'workspace' && agent.adapter.structured;
  const argv = await required(
    agent.adapter.commandLine,
    `the command line of ${name}`,
  )({
    command,
    runDir,
    mailbox,
    workspace: cwd,
    env,
    model: agent.settings.model ?? null,
    permissions: tools ? 'shell' : agent.permissions,
    writable: access.chosen.filter((path) => isSafe(path) && statSync(path).isDirectory()),
    caches: hasOwnSandbox ? makeFolders(access.caches.filter(isSafe)) : [],
    allowed: {
      commands: [gate.setup ?? [], gate.checks.map((check) => check.run)].flat(),
      programs: [...gate.tools, ...WORKER_COMMANDS],
    },
    resume: resumed ? (task.conversation?.id ?? null) : null,
    houseRules: rules,
    budgetUsd: budget === null ? null : budget - task.tally.usd,
    wantsVerdict: role === 'reviewer',
    grace: config.watchdog.grace,
  });
  return confined(context, tools, access, { argv, cwd, env, input: agent.adapter.input?.(prompt, rules) ?? prompt });
}

/** A worker must be able to run `heeler blocked`, and reach this daemon with it, however heeler was started. */
function withHeeler(env: Environment, home: Home): Environment {
  const path = findProgram('heeler', env) ? env.PATH : [env.PATH ?? '/usr/bin:/bin', home.bin].join(delimiter);
  return { ...env, PATH: path, HEELER_HOME: home.root };
}
