import { randomBytes } from 'node:crypto';
import { compose, HOW_TO_ACT, type Message } from '../../app/compose.ts';
import { noticeView } from '../../app/operations/views.ts';
import { noticeId, noticeSeq } from '../../core/ids.ts';
import { FOR_ORCHESTRATOR } from '../../execution/sessions/bootstrap-prompt.ts';
import { tagOf, type Wake, Wakes } from '../../execution/sessions/wakes.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { reportFileOf } from '../../platform/config/team-report.ts';
import { fillWakePrompt, WAKE_PROMPT_LIMIT, type WakeFacts } from '../../platform/config/wake-prompt.ts';
import { type NoticeRow, noticesBySeq, openStubs } from '../../platform/store/notices.ts';
import { tasksOfRows } from '../../platform/store/tasks.ts';
import { digest } from '../../platform/system/files.ts';
import { expandTilde } from '../../platform/system/home.ts';
import type { Destination } from '../channels/channel.ts';
import { nameOf } from '../markers/names.ts';
import { Scheduler } from './scheduler.ts';

/** cokacdir first posts the whole prompt to the chat, and drops the run if that is over 4,096 characters. */
const ROOM = { limit: 3_200, escapeMarkup: (text: string): string => text.replaceAll('\0', '') };
const MOST_READ = 200;

type News = Pick<Wake, 'occasion' | 'notices'>;

/** Keeps at most one wake waiting for an orchestrator, and only for notices that are open. */
export class Waker {
  private readonly scheduler: Scheduler;
  private readonly wakes: Wakes;
  private readonly receiver: string;

  constructor(private readonly to: Destination) {
    const { command: [program = 'cokacdir', ...args] = [], cwd, env } = to;
    const bot = to.bot();
    this.scheduler = new Scheduler([expandTilde(program), ...args], bot, { cwd, env });
    this.wakes = new Wakes(to.resources.home);
    this.receiver = digest(`${bot.key} ${bot.chat} ${to.escalation}`);
  }

  async send(message: Message): Promise<void> {
    const { occasion, notices } = message;
    if (occasion === 'trial') await this.scheduler.runNow(standardPrompt(message));
    else await this.update({ occasion, notices: notices.flatMap(({ id }) => noticeSeq(id) ?? []) });
  }

  /** Replaces the wake that waits by one for its open notices and the news, or withdraws it if there are none. */
  update(news?: News): Promise<void> {
    return this.wakes.change(async () => {
      const known = this.wakes.of(this.receiver);
      const open = new Set((await openStubs(this.to.resources.database)).map(({ seq }) => seq));
      const isOpen = (seq: number): boolean => open.has(seq);
      if (!news && known.every(({ state, notices }) => state !== 'draft' && notices.every(isOpen))) return;

      const waiting = await this.waitingAmong(known);
      const next = this.draftOf(news ? [...waiting, news] : waiting, isOpen);
      // It is stored first, so that a crash does not lose the notices of the one that it replaces.
      if (next) this.wakes.save(next);
      for (const wake of known) this.retire(wake, waiting.includes(wake), isOpen);
      for (const wake of waiting) await this.scheduler.withdraw(tagOf(wake));
      if (!next) return;
      await this.scheduler.runNow(await this.promptOf(next));
      this.wakes.save({ ...next, state: 'scheduled' });
    });
  }

  private async waitingAmong(wakes: Wake[]): Promise<Wake[]> {
    const schedules = wakes.length > 0 ? await this.scheduler.schedules() : [];
    return wakes.filter(
      (wake) => wake.state === 'draft' || schedules.some(({ prompt }) => prompt.includes(tagOf(wake))),
    );
  }

  /** Null if none of the notices is open. */
  private draftOf(due: News[], isOpen: (notice: number) => boolean): Wake | null {
    const notices = [...new Set(due.flatMap((each) => each.notices))].filter(isOpen).sort((a, b) => a - b);
    const lead = due.find(({ occasion }) => occasion === 'new') ?? due.at(-1);
    if (!lead || notices.length === 0) return null;
    return {
      id: randomBytes(4).toString('hex'),
      receiver: this.receiver,
      occasion: lead.occasion,
      notices,
      state: 'draft',
    };
  }

  /** Keeps an earlier wake's record only while its first hook should still let it run. */
  private retire(wake: Wake, isReplaced: boolean, isOpen: (notice: number) => boolean): void {
    const state = isReplaced ? 'replaced' : wake.state;
    const notices = wake.notices.filter(isOpen);
    const isOutdated = wake.state === 'draft' || (state === 'replaced' && notices.length < wake.notices.length);
    if (isOutdated || notices.length === 0) this.wakes.forget(wake);
    else this.wakes.save({ ...wake, notices, state });
  }

  private async promptOf(wake: Wake): Promise<string> {
    const { prompt: template, resources } = this.to;
    const rows = await noticesBySeq(resources.database, wake.notices.slice(0, MOST_READ));
    const tag = `\n${tagOf(wake)}`;
    if (template !== undefined)
      return fillWakePrompt(template, await this.factsOf(rows), WAKE_PROMPT_LIMIT - 1 - tag.length) + tag;
    return standardPrompt({ ...wake, notices: rows.map(noticeView), total: wake.notices.length }) + tag;
  }

  private async factsOf(notices: NoticeRow[]): Promise<WakeFacts> {
    const { database, home, settings } = this.to.resources;
    const layout = Layout.of(home, settings.current(null));
    const tasks = await tasksOfRows(database, notices);
    const names = notices.map(({ seq, task_id }) => {
      const task = tasks.get(task_id);
      return task ? nameOf(task) : noticeId(seq);
    });
    const reports = [...tasks.values()]
      .sort((a, b) => a.seq - b.seq)
      .flatMap((task) => reportFileOf(layout, task) ?? []);
    return { tasks: [...new Set(names)], reports };
  }
}

function standardPrompt(message: Message): string {
  return `${compose(message, ROOM).text}\n\n${FOR_ORCHESTRATOR} ${HOW_TO_ACT}`;
}
