import { delimiter, join } from 'node:path';
import { type Agent, agentCommand } from '../agents/resolve.ts';
import { findInProject } from '../config/findings.ts';
import { reportTemplate } from '../config/texts.ts';
import { budgetOf } from '../core/task/limits.ts';
import type { Attempt } from '../core/task/task.ts';
import { houseRules } from '../core/text/brief.ts';
import type { Launch } from '../runs/keeper.ts';
import type { Environment, Home } from '../system/home.ts';
import { findProgram } from '../system/programs.ts';
import type { Scope } from './scope.ts';

export class NotInstalled extends Error {}

const WORKER_COMMANDS = ['heeler done', 'heeler blocked'];

/** The command, environment and input of the task's current attempt. */
export async function launchOf(
  scope: Scope,
  agent: Agent,
  runDir: string,
  cwd: string,
  prompt: string,
): Promise<Launch> {
  const { task, config } = scope;
  const { home } = scope.resources;
  const { spec, gate } = task;
  const { role, resumed } = task.attempts.at(-1) as Attempt;
  const command = agentCommand(agent, [spec.repo, home.root, cwd]);
  if (!command) throw new NotInstalled(`the program ${agent.program} is not installed, not on PATH or not executable`);

  const variables = { ...(await scope.runVariables()), HEELER_ROLE: role, HEELER_PROMPT_FILE: join(runDir, 'in') };
  const env = withHeeler({ ...agent.env, ...variables }, home);
  const budget = budgetOf(config, task);
  const argv = await agent.adapter.commandLine({
    command,
    runDir,
    env,
    model: agent.settings.model ?? null,
    permissions: agent.permissions,
    allowed: {
      commands: [gate.setup ?? [], gate.checks.map((check) => check.run)].flat(),
      programs: [...findInProject(spec.checkout).tools, ...WORKER_COMMANDS],
    },
    resume: resumed ? (task.conversation?.id ?? null) : null,
    houseRules:
      role === 'worker'
        ? houseRules(task, reportTemplate(home, spec.repo, config))
        : 'You are reviewing unattended. Change nothing.',
    budgetUsd: budget === null ? null : budget - task.tally.usd,
    wantsVerdict: role === 'reviewer',
  });
  return { argv, cwd, env, input: prompt };
}

/** A worker must be able to run `heeler blocked`, and reach this daemon with it, however heeler was started. */
function withHeeler(env: Environment, home: Home): Environment {
  const path = findProgram('heeler', env) ? env.PATH : [env.PATH ?? '/usr/bin:/bin', home.bin].join(delimiter);
  return { ...env, PATH: path, HEELER_HOME: home.root };
}
