import type { Status } from '../../contract/views.ts';
import { agentObstacle, chooseAgent, fleetObstacle, type Obstacle } from '../../core/account/availability.ts';
import { hasUnpricedWork, spentToday } from '../../core/account/spend.ts';
import { UNKNOWN_AGENT } from '../../core/task/markers.ts';
import { slotOf, stateOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { countOpenNotices } from '../../platform/store/notices.ts';
import { version } from '../../platform/system/installation.ts';
import { type Call, isHome } from './call.ts';
import { hostViews } from './hosts.ts';
import type { TaskRecords, Uses } from './services.ts';
import { teamsOf } from './team-status.ts';
import { iso, rounded, standingOf } from './views.ts';

export type StatusServices = TaskRecords &
  Uses<'faults' | 'home' | 'hosts' | 'restartDue' | 'sessions' | 'settings' | 'startedAt'>;

export function agentsOf({ spec, gate, attempts }: Task): string[] {
  return [spec.agent, gate.reviewer ?? [], attempts.at(-1)?.agent ?? []]
    .flat()
    .filter((name) => name !== UNKNOWN_AGENT);
}

/** Those configured where the caller is, and those that tasks from anywhere are using or waiting for. */
export function agentNames({ engine: { fleet }, settings }: Uses<'engine' | 'settings'>, cwd: string): string[] {
  const names = new Set(settings.agentNames(checkoutRoot(cwd)));
  for (const { name, pause, held } of fleet.accounts.values()) if (pause || held) names.add(name);
  for (const { offer } of fleet.hosts.values()) for (const name of Object.keys(offer.agents)) names.add(name);
  for (const task of fleet.tasks.values()) for (const name of agentsOf(task)) names.add(name);
  return [...names];
}

export async function status(services: StatusServices, _: object, { cwd }: Call): Promise<Status> {
  const { fleet } = services.engine;
  const context = services.engine.context();
  const tasks: Status['tasks'] = { queued: 0, waiting: 0, running: 0, checking: 0, merging: 0, in_review: 0 };
  const repos = new Set([checkoutRoot(cwd)]);
  const heldBack = new Map<string, Obstacle>();
  for (const task of fleet.tasks.values()) {
    const { state } = standingOf(task, fleet, context);
    if (state in tasks) tasks[state] = (tasks[state] ?? 0) + 1;
    if (isHome(services, task)) repos.add(task.spec.repo);
    const obstacle = stateOf(task) === 'queued' && fleetObstacle(fleet, task, context);
    if (obstacle) heldBack.set(chooseAgent(fleet, task, context), obstacle);
  }
  const agents = agentNames(services, cwd).map((name): Status['agents'][number] => {
    const obstacle = agentObstacle(fleet, name, context) ?? heldBack.get(name);
    return {
      name,
      paused: obstacle?.cause ?? null,
      resume_at: iso(obstacle?.until ?? null),
      resume_is_probe: obstacle?.isProbe ?? false,
      evidence: fleet.accounts.get(context.accountOf(name))?.pause?.evidence ?? null,
      running: [...fleet.busy.values()].filter((task) => slotOf(task)?.agent === name).length,
    };
  });
  const spent = rounded(spentToday(fleet.ledger, context));
  const staleSettings = services.settings
    .faults(repos)
    .map((fault) => `${fault} (work under way keeps its last good settings)`);
  return {
    pid: process.pid,
    version,
    home: services.home.root,
    started_at: iso(services.startedAt),
    host: context.host ?? null,
    hosts: hostViews(fleet),
    concurrency: context.concurrency,
    tasks,
    open_notices: await countOpenNotices(services.database),
    agents,
    teams: await teamsOf(services, cwd),
    spent_today_usd: hasUnpricedWork(fleet.ledger, context) ? null : spent,
    known_spent_today_usd: spent,
    daily_budget_usd: context.dailyBudgetUsd,
    warnings: [
      ...staleSettings,
      ...[services.restartDue() ?? []].flat(),
      ...services.faults(),
      ...(context.lowDisk ? [`no new attempt starts: ${context.lowDisk}`] : []),
    ],
  };
}
