import { setAlarm } from '../alarm.ts';
import type { Turn } from '../decision.ts';
import { Refusal } from '../errors.ts';
import type { Fleet } from '../fleet.ts';
import { subjects } from '../notice.ts';
import { listed } from '../text/format.ts';
import type { HostNews } from './host.ts';
import { strandedBy } from './placement.ts';

export function onHostNews(turn: Turn, name: string, news: HostNews): void {
  const known = turn.fleet.hosts.get(name);
  if (news.kind === 'report') {
    const { homeId, offer } = news;
    if (known && known.homeId !== homeId && !known.isGone)
      throw new Refusal(`another machine is in the fleet as "${name}"; give this one its own name with host = "…"`);
    turn.putHost({ name, joinedAt: turn.now, isDraining: false, ...known, homeId, offer, isGone: false });
  } else if (known && news.kind === 'drain') turn.putHost({ ...known, isDraining: news.isDraining });
  else if (news.kind === 'forget') {
    if (known?.isGone && !isNeeded(turn.fleet, name)) turn.putHost({ ...known, isForgotten: true });
  } else if (known && !known.isGone) {
    turn.putHost({ ...known, isGone: true, goneAt: turn.now });
    setAlarm(turn, subjects.disk(name), null);
  }
}

function isNeeded({ tasks, queues }: Fleet, name: string): boolean {
  return (
    [...tasks.values()].some(({ host, spec }) => [host, spec.home, spec.pin].includes(name)) ||
    [...queues.values()].some(({ host, job }) => host === name && job !== null)
  );
}

/** One notice stands while any task has no host to go to. */
export function warnOfStranded(turn: Turn): void {
  const byReason = new Map<string, string[]>();
  for (const task of turn.fleet.tasks.values()) {
    const reason = strandedBy(turn.fleet, task);
    if (reason !== null) (byReason.get(reason) ?? byReason.set(reason, []).get(reason))?.push(task.id);
  }
  const lines = [...byReason].slice(0, 10).map(([reason, ids]) => `No host can go on with ${listed(ids)} (${reason}).`);
  const advice = 'The work goes on by itself once a host can take it. `heeler status` lists the hosts.';
  setAlarm(turn, subjects.hosts, lines.length > 0 ? [...lines, advice].join('\n') : null);
}
