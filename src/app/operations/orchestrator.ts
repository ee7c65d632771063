import { type HookPayload, SESSION_ID } from '../../contract/hook.ts';
import type { Input } from '../../contract/operations.ts';
import { afterSuccess, nextPosting, type Posting } from '../../core/delivery/schedule.ts';
import { noticeId } from '../../core/ids.ts';
import { listed, plural } from '../../core/text/format.ts';
import { findProcess } from '../../execution/runs/process-table.ts';
import { isStartedByCokacdir } from '../../execution/sessions/launcher.ts';
import { isFromPerson } from '../../execution/sessions/payload.ts';
import type { Session } from '../../execution/sessions/sessions.ts';
import { Wakes, wakeIdIn } from '../../execution/sessions/wakes.ts';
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
): Promise<{ text: string; told: number[] }> {
  await bulletin.untilViewsAreCurrent();
  const seqs = stubs.slice(0, ROOM.mostNotices).map(({ seq }) => seq);
  const notices = (await noticesBySeq(database, seqs)).map(noticeView);
  const { text, count } = compose({ occasion, notices, total: stubs.length, id: '' }, ROOM);
  return { text: `${text}\n\n${HOW_TO_ACT}`, told: seqs.slice(0, count) };
}

/** False if the prompt is a wake that is no longer wanted. A scheduler may start one that has been withdrawn. */
export async function admitWake(
  { channels, database, home }: Uses<'channels' | 'database' | 'home'>,
  payload: HookPayload,
): Promise<boolean> {
  const id = isFromPerson(payload) ? wakeIdIn(payload.prompt) : null;
  if (id === null) return true;
  const wakes = new Wakes(home);
  const open = new Set((await openStubs(database)).map(({ seq }) => seq));
  const isAdmitted = await wakes.change(async () => wakes.admit(id, (seq) => open.has(seq)));
  channels.wake();
  return isAdmitted;
}

/**
 * The session's own notices, its repository's, and those with no task, in full. Others are listed by id only, unless
 * a channel has woken the session, since a channel is for all notices.
 */
export async function noticesAtPrompt(
  services: Uses<'bulletin' | 'clock' | 'database' | 'orchestrators' | 'settings'>,
  session: Session,
  call: Call,
  isWoken: boolean,
): Promise<string[]> {
  const open = await openStubs(services.database);
  if (open.length === 0) return [];
  const [names, repo] = [await namesOf(session.id, call.env), checkoutRoot(session.cwd)];
  const isNear = (notice: NoticeStub): boolean =>
    isWoken || isOwned(notice, names) || notice.repo === null || notice.repo === repo;
  const [near, far] = [open.filter(isNear), open.filter((notice) => !isNear(notice))];
  const delivery = near.length > 0 ? await deliveryText(services, near, 'new') : null;
  if (delivery) await markDelivered(services.database, services.bulletin, delivery.told);
  const words = delivery ? [delivery.text] : [];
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
  { session, hasReplied }: Input<'awaitNotices'>,
  call: Call,
): Promise<string | null> {
  const { engine, database, settings } = services;
  // While this hook waits, no person and no team could use the chat. The cokacdir channel wakes such a session.
  if (await isStartedByCokacdir(call.env)) return null;
  const names = await namesOf(session, call.env);
  const record = services.orchestrators.recordOf(names);
  if (hasReplied && record.unanswered.length > 0)
    await markDelivered(database, services.bulletin, record.unanswered.splice(0));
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
        const { text, told } = await deliveryText(services, next.notices, occasion);
        const sent = { ...next, notices: next.notices.slice(0, told.length) };
        record.unanswered = told;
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
