import type { Status } from '../../contract/views.ts';
import { stateOf } from '../../core/task/phase.ts';
import type { Task } from '../../core/task/task.ts';
import type { Member } from '../../execution/sessions/sessions.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import type { Uses } from './services.ts';

type TeamStatus = Status['teams'][number];

export async function teamsOf(services: Uses<'engine' | 'sessions' | 'settings'>, cwd: string): Promise<TeamStatus[]> {
  const { teams } = services.settings.current(checkoutRoot(cwd));
  const tasksByTeam = new Map(Object.keys(teams).map((name): [string, Task[]] => [name, []]));
  for (const task of services.engine.fleet.tasks.values()) {
    const { team } = task.spec;
    if (team === null) continue;
    if (!tasksByTeam.has(team)) tasksByTeam.set(team, []);
    tasksByTeam.get(team)?.push(task);
  }
  return Promise.all([...tasksByTeam].map(([name, tasks]) => statusOf(services, name, tasks)));
}

/** A team is busy while any of its tasks is being worked on or checked. An agent that waits for its person is not working. */
async function statusOf({ sessions }: Uses<'sessions'>, name: string, tasks: Task[]): Promise<TeamStatus> {
  const busy: string[] = [];
  const members: Member[] = [];
  for (const task of tasks) {
    const state = stateOf(task);
    const session = state === 'running' ? await sessions.of(task.id) : undefined;
    if (state === 'checking' || (state === 'running' && !(task.spec.attached && session?.idle))) busy.push(task.id);
    members.push(...(session?.members ?? []));
  }
  const status = { ...stateFor(name, busy.length > 0), tasks: busy };
  return members.length > 0 ? { ...status, members: byName(members) } : status;
}

/** A member that is called several times is one member. */
function byName(members: Member[]): TeamStatus['members'] {
  const busy = new Set(members.filter(({ isBusy }) => isBusy).map(({ name }) => name));
  return [...new Set(members.map(({ name }) => name))].map((name) => stateFor(name, busy.has(name)));
}

function stateFor(name: string, isBusy: boolean): Pick<TeamStatus, 'name' | 'state'> {
  return { name, state: isBusy ? 'busy' : 'idle' };
}
