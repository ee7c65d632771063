import { existsSync } from 'node:fs';
import { BadInput, Refusal } from '../../core/errors.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import type { Task } from '../../core/task/task.ts';
import { buildGate, standInFindings } from '../../platform/config/gate.ts';
import { repositoryGone } from '../../platform/git/repository.ts';
import { holdsSecret, openCommand, sealGate } from '../../platform/store/seal.ts';
import type { Environment } from '../../platform/system/home.ts';
import { type Call, findTask, isHome, maskOf } from './call.ts';
import type { Environments, TaskRecords, Uses } from './services.ts';

const TIMEOUT_MS = 10_000;

/** The task's gate as the checkout that it was added in has it now. If that host is away, the gate stays as it is. */
export async function freshGate(
  services: TaskRecords & Environments & Uses<'hosts'>,
  call: Call,
  task: Task,
  goals?: string[],
): Promise<GateConfig> {
  const { id, spec } = task;
  if (goals?.some((goal) => goal.trim() === '')) throw new BadInput('a check must not be empty');
  if (isHome(services, task)) return gateHere(services, { id, goals }, call.env);
  // The question goes through the database.
  if (goals?.some((goal) => maskOf(services, call, id)(goal) !== goal))
    throw new BadInput(`a check that holds a secret can be given to ${id} only on ${spec.home}`);
  const gate = await services.hosts.ask(spec.home, 'gate', { id, goals }, TIMEOUT_MS);
  if (!gate && goals) throw new Refusal(`the checks of ${id} are read on ${spec.home}, which does not answer`);
  return gate ?? task.gate;
}

export async function gateHere(
  services: TaskRecords & Environments,
  params: { id: string; goals?: string[] },
  env: Environment = process.env,
): Promise<GateConfig> {
  const { settings, home } = services;
  const { id, spec, gate } = await findTask(services, params.id);
  if (spec.gitDir !== null && !existsSync(spec.gitDir)) throw new Refusal(repositoryGone(spec.checkout));
  const config = settings.strict(spec.checkout);
  const teamChecks = (spec.team === null ? undefined : settings.strict(spec.repo).teams[spec.team]?.checks) ?? [];
  // By name where that still names a check, so that a fixed command is picked up.
  const found = standInFindings(config, spec.checkout);
  const names = [...config.gate.checks, ...found.checks].map(({ name }) => name);
  const goals =
    params.goals ??
    gate.checks
      .filter(({ goal }) => goal)
      .map((goal) => (names.includes(goal.name) ? goal.name : openCommand(home, goal)));
  const fresh = sealGate(home, buildGate(config, found, teamChecks, goals), maskOf(services, { env }, id), gate);
  if (holdsSecret(fresh) && spec.pin !== spec.home)
    throw new Refusal(
      `${id} may run on other hosts, so its set-up and checks can hold no secret; name a variable instead`,
    );
  return fresh;
}
