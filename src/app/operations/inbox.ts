import type { Input, Output } from '../../contract/operations.ts';
import type { NoticeView } from '../../contract/views.ts';
import { BadInput } from '../../core/errors.ts';
import { noticeSeq } from '../../core/ids.ts';
import { findNotice, latestNotices, type NoticeRow, noticesOf, openNotices } from '../../platform/store/notices.ts';
import { OPEN_STATES } from '../../platform/store/tables.ts';
import { type Call, findTask } from './call.ts';
import { refuseToHoldChat } from './chat.ts';
import { repoNamed } from './repos.ts';
import type { TaskRecords, Uses } from './services.ts';
import { noticeView } from './views.ts';
import { deadlineOf, until } from './wait.ts';

const HISTORY = 200;

/** Lists notices without acknowledging them. */
export async function inbox(
  services: TaskRecords & Uses<'bulletin' | 'clock' | 'settings'>,
  params: Input<'inbox'>,
  call: Call,
): Promise<NoticeView[]> {
  const { database, engine } = services;
  const deadline = deadlineOf(services, params);
  const repo = await repoNamed(services, call, params.repo);
  for (;;) {
    const written = engine.fleet.ledger.noticesWritten;
    const open = await openNotices(database, repo);
    const isOver =
      !params.wait || open.length > 0 || call.closed.aborted || services.clock.now() >= (deadline ?? Infinity);
    if (params.wait && isOver) await services.bulletin.untilViewsAreCurrent();
    if (isOver) return (params.all ? await latestNotices(database, HISTORY, repo) : open).map(noticeView);
    await refuseToHoldChat(services, call, engine.fleet.tasks.values());
    await until(services, call, () => engine.fleet.ledger.noticesWritten > written, deadline);
  }
}

/** Acknowledges notices by notice or task id; one unknown id fails the whole call. Returns those acknowledged. */
export async function ack(services: TaskRecords, { ids, all, done }: Input<'ack'>): Promise<NoticeView[]> {
  const swept = all || done ? (await openNotices(services.database)).filter(({ kind }) => all || kind === 'done') : [];
  const named = [...swept, ...(await Promise.all(ids.map((id) => noticesNamed(services, id)))).flat()];
  const open = new Map(named.filter(({ state }) => OPEN_STATES.includes(state)).map((notice) => [notice.seq, notice]));
  if (open.size > 0) await services.engine.submit({ type: 'ack', notices: [...open.keys()] });
  return [...open.values()].map((notice) => noticeView({ ...notice, state: 'acked' }));
}

async function noticesNamed(services: TaskRecords, id: string): Promise<NoticeRow[]> {
  const seq = noticeSeq(id);
  if (seq === null) return noticesOf(services.database, (await findTask(services, id)).id);
  const notice = await findNotice(services.database, seq);
  if (!notice) throw new BadInput(`there is no notice ${id}; \`heeler inbox\` lists them`);
  return [notice];
}

/** Sends a test message on every channel. The daemon does it, because real messages use its environment. */
export function tryChannels(services: Uses<'channels' | 'settings'>): Promise<Output<'tryChannels'>> {
  services.settings.strict(null);
  return services.channels.trial();
}
