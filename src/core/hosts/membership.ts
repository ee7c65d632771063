import { setAlarm } from '../alarm.ts';
import type { Decision } from '../decision.ts';
import { Refusal } from '../errors.ts';
import type { Fleet } from '../fleet.ts';
import { subjects } from '../notice.ts';
import { listed } from '../text/format.ts';
import type { HostNews } from './host.ts';
import { strandedBy } from './placement.ts';

export function onHostNews(decision: Decision, name: string, news: HostNews): void {
  const known = decision.fleet.hosts.get(name);
  if (news.kind === 'report') {
    const { homeId, offer } = news;
    if (known && known.homeId !== homeId && !known.isGone)
      throw new Refusal(`another machine is in the fleet as "${name}"; give this one its own name with host = "…"`);
    decision.putHost({ name, joinedAt: decision.now, isDraining: false, ...known, homeId, offer, isGone: false });
  } else if (known && news.kind === 'drain') decision.putHost({ ...known, isDraining: news.isDraining });
  else if (news.kind === 'forget') {
    if (known?.isGone && !isNeeded(decision.fleet, name)) decision.putHost({ ...known, isForgotten: true });
  } else if (known && !known.isGone) {
    decision.putHost({ ...known, isGone: true, goneAt: decision.now });
    setAlarm(decision, subjects.disk(name), null);
  }
}

function isNeeded({ tasks, queues }: Fleet, name: string): boolean {
  return (
    [...tasks.values()].some(({ host, spec }) => [host, spec.home, spec.pin].includes(name)) ||
    [...queues.values()].some(({ host, job }) => host === name && job !== null)
  );
}

/** Keeps one notice open while there are tasks that no host can take. */
export function warnOfStranded(decision: Decision): void {
  const byReason = new Map<string, string[]>();
  for (const task of decision.fleet.tasks.values()) {
    const reason = strandedBy(decision.fleet, task);
    if (reason === null) continue;
    const ids = byReason.get(reason) ?? [];
    ids.push(task.id);
    byReason.set(reason, ids);
  }
  const lines = [...byReason].slice(0, 10).map(([reason, ids]) => `No host can go on with ${listed(ids)} (${reason}).`);
  const advice = 'The work goes on by itself once a host can take it. `heeler status` lists the hosts.';
  setAlarm(decision, subjects.hosts, lines.length > 0 ? [...lines, advice].join('\n') : null);
}
