import { SESSION_ID } from '../../contract/hook.ts';
import { afterSuccess, nextPosting, type Posting } from '../../core/delivery/schedule.ts';
import { noticeId } from '../../core/ids.ts';
import { listed, plural } from '../../core/text/format.ts';
import { findProcess } from '../../execution/runs/process-table.ts';
import type { Session } from '../../execution/sessions/sessions.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { markDelivered, type NoticeStub, noticesBySeq, openStubs } from '../../platform/store/notices.ts';
import { Alarm } from '../../platform/system/alarm.ts';
import type { Environment } from '../../platform/system/home.ts';
import { compose, HOW_TO_ACT } from '../compose.ts';
import { type Call, workerOf } from './call.ts';
import type { TaskRecords, Uses } from './services.ts';
import { noticeView } from './views.ts';

/** Claude Code passes 10,000 characters from a hook to its model. */
const ROOM = { limit: 8_500, mostNotices: 50 };

/** Both names are needed: resuming keeps the session id but not the process, and clearing does the opposite. */
async function namesOf(session: string | undefined, env: Environment): Promise<string[]> {
  const process = await findProcess(Number(env.CLAUDE_PID));
  return [
    session && `session:${session}`,
    process && `process:${process.pid}:${process.start.replaceAll(' ', '_')}`,
  ].filter((name) => typeof name === 'string');
}

/** Marks the calling Claude Code session as an orchestrator. Returns the owner names for its tasks. */
export async function enlistOrchestrator(services: Uses<'sessions'>, call: Call): Promise<string[]> {
  const session = call.env.CLAUDE_CODE_SESSION_ID;
  if (!session || !SESSION_ID.test(session) || (await workerOf(services, call))) return [];
  await services.sessions.edit(session, async (known) => Object.assign(known, { isOrchestrator: true }));
  return namesOf(session, call.env);
}

function isOwned({ owners }: NoticeStub, names: string[]): boolean {
  return names.some((name) => owners?.includes(` ${name} `));
}

async function deliveryText(
  { database, bulletin }: Uses<'bulletin' | 'database'>,
  stubs: { seq: number }[],
  occasion: 'new' | 'reminder',
): Promise<{ text: string; count: number }> {
  await bulletin.untilViewsAreCurrent();
  const seqs = stubs.slice(0, ROOM.mostNotices).map(({ seq }) => seq);
  const notices = (await noticesBySeq(database, seqs)).map(noticeView);
  const { text, count } = compose({ occasion, notices, total: stubs.length, id: '' }, ROOM);
  await markDelivered(database, bulletin, seqs.slice(0, count));
  return { text: `${text}\n\n${HOW_TO_ACT}`, count };
}

/** The session's own notices, its repository's, and those with no task, in full. Others are listed by id only. */
export async function noticesAtPrompt(
  services: Uses<'bulletin' | 'clock' | 'database' | 'orchestrators' | 'settings'>,
  session: Session,
  call: Call,
): Promise<string[]> {
  const open = await openStubs(services.database);
  if (open.length === 0) return [];
  const [names, repo] = [await namesOf(session.id, call.env), checkoutRoot(session.cwd)];
  const isNear = (notice: NoticeStub): boolean =>
    isOwned(notice, names) || notice.repo === null || notice.repo === repo;
  const [near, far] = [open.filter(isNear), open.filter((notice) => !isNear(notice))];
  const words = near.length > 0 ? [(await deliveryText(services, near, 'new')).text] : [];
  const others = listed(far.map(({ seq, task_id }) => `${noticeId(seq)} of ${task_id}`));
  if (far.length > 0)
    words.push(
      `heeler: ${plural(far.length, 'notice')} of other repositories, for their own orchestrators: ${others}.`,
    );

  const record = services.orchestrators.recordOf(names);
  const sent: Posting = { occasion: 'new', notices: near.slice(0, ROOM.mostNotices) };
  const cadence = services.settings.current(null).notices;
  record.postings = afterSuccess(record.postings, sent, 'orchestrator', cadence, services.clock.now());
  return words;
}

/** Resolves with the text that wakes the orchestrator, or with null once no notice for it can come. */
export async function awaitNotices(
  services: TaskRecords & Uses<'bulletin' | 'clock' | 'orchestrators' | 'settings'>,
  { session }: { session: string },
  call: Call,
): Promise<string | null> {
  const { engine, database, settings } = services;
  const names = await namesOf(session, call.env);
  const record = services.orchestrators.recordOf(names);
  const alarm = new Alarm(services.clock);
  // Claude Code leaves the waiting hook of an earlier turn running, so end it here.
  const earlier = record.waiter;
  record.waiter = alarm;
  earlier?.ring();
  const stopListening = engine.onChange(({ notices, settled }) => notices.length + settled.length > 0 && alarm.ring());
  call.closed.addEventListener('abort', () => alarm.ring());
  try {
    for (;;) {
      const hasTasks = [...engine.fleet.tasks.values()].some(({ owners }) =>
        owners.some((owner) => names.includes(owner)),
      );
      const own = (await openStubs(database)).filter(
        (notice) => isOwned(notice, names) || (hasTasks && notice.repo === null),
      );
      if (record.waiter !== alarm || call.closed.aborted) return null;
      const [cadence, now] = [settings.current(null).notices, services.clock.now()];
      const next = nextPosting(record.postings, own, 'orchestrator', cadence, now);
      if (!('at' in next)) {
        const occasion = next.occasion === 'new' ? 'new' : 'reminder';
        const { text, count } = await deliveryText(services, next.notices, occasion);
        const sent = { ...next, notices: next.notices.slice(0, count) };
        record.postings = afterSuccess(record.postings, sent, 'orchestrator', cadence, now);
        return text;
      }
      if (next.at === Infinity && !hasTasks) return null;
      await alarm.sleepUntil(next.at);
    }
  } finally {
    stopListening();
  }
}
