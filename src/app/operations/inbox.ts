import { BadInput } from '../../core/errors.ts';
import { noticeSeq } from '../../core/ids.ts';
import { findNotice, latestNotices, type NoticeRow, noticesOf, openNotices } from '../../platform/store/notices.ts';
import { OPEN_STATES } from '../../platform/store/tables.ts';
import { type Call, type Daemon, findTask } from './call.ts';
import { type NoticeView, noticeView } from './views.ts';
import { until } from './wait.ts';

const HISTORY = 200;

/** Reading never acknowledges. */
export async function inbox(
  daemon: Daemon,
  params: { all?: boolean; wait?: boolean; deadline?: number },
  call: Call,
): Promise<NoticeView[]> {
  const { database, engine } = daemon;
  for (;;) {
    const written = engine.fleet.ledger.noticesWritten;
    const open = await openNotices(database);
    const isOver =
      !params.wait || open.length > 0 || call.closed.aborted || Date.now() >= (params.deadline ?? Infinity);
    if (params.wait && isOver) await daemon.bulletin.untilViewsAreCurrent();
    if (isOver) return (params.all ? await latestNotices(database, HISTORY) : open).map(noticeView);
    await until(daemon, call, () => engine.fleet.ledger.noticesWritten > written, params.deadline);
  }
}

/** Takes notices' and tasks' ids, all or none. Returns the notices that it acknowledged. */
export async function ack(
  daemon: Daemon,
  { ids, all, done }: { ids: string[]; all?: boolean; done?: boolean },
): Promise<NoticeView[]> {
  const swept = all || done ? (await openNotices(daemon.database)).filter(({ kind }) => all || kind === 'done') : [];
  const named = [...swept, ...(await Promise.all(ids.map((id) => noticesNamed(daemon, id)))).flat()];
  const open = new Map(named.filter(({ state }) => OPEN_STATES.includes(state)).map((notice) => [notice.seq, notice]));
  if (open.size > 0) await daemon.engine.submit({ type: 'ack', notices: [...open.keys()] });
  return [...open.values()].map((notice) => noticeView({ ...notice, state: 'acked' }));
}

async function noticesNamed(daemon: Daemon, id: string): Promise<NoticeRow[]> {
  const seq = noticeSeq(id);
  if (seq === null) return noticesOf(daemon.database, (await findTask(daemon, id)).id);
  const notice = await findNotice(daemon.database, seq);
  if (!notice) throw new BadInput(`there is no notice ${id}; \`heeler inbox\` lists them`);
  return [notice];
}

/** Sends a trial message on every channel, from the daemon, whose environment is the one that counts. */
export function tryChannels(daemon: Daemon): Promise<{ name: string; fault: string | null }[]> {
  daemon.settings.strict(null);
  return daemon.channels.trial();
}
