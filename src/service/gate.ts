import { buildGate, standInFindings } from '../config/gate.ts';
import { BadInput, Refusal } from '../core/errors.ts';
import type { Gate, Task } from '../core/task/task.ts';
import { type Daemon, findTask, isHome } from './call.ts';

const PATIENCE_MS = 10_000;

/** The task's gate as the checkout that it was added in has it now. If that host is away, the gate stays as it is. */
export async function freshGate(daemon: Daemon, task: Task, goals?: string[]): Promise<Gate> {
  const { id, spec } = task;
  if (goals?.some((goal) => goal.trim() === '')) throw new BadInput('a check must not be empty');
  if (isHome(daemon, task)) return gateHere(daemon, { id, goals });
  const gate = await daemon.cluster?.ask(`${spec.home}`, 'gate', { id, goals }, PATIENCE_MS);
  if (!gate && goals) throw new Refusal(`the checks of ${id} are read on ${spec.home}, which does not answer`);
  return gate ?? task.gate;
}

export async function gateHere(daemon: Daemon, params: { id: string; goals?: string[] }): Promise<Gate> {
  const { settings } = daemon;
  const { spec, gate } = await findTask(daemon, params.id);
  const config = settings.strict(spec.checkout);
  const teamChecks = (spec.team === null ? undefined : settings.strict(spec.repo).teams[spec.team]?.checks) ?? [];
  // By name where that still names a check, so that a mended command is picked up.
  const found = standInFindings(config, spec.checkout);
  const names = [...config.gate.checks, ...found.checks].map(({ name }) => name);
  const goals = gate.checks.filter(({ goal }) => goal).map(({ name, run }) => (names.includes(name) ? name : run));
  return buildGate(config, found, teamChecks, params.goals ?? goals);
}
