import { setTimeout as sleep } from 'node:timers/promises';
import { compose } from '../../../app/compose.ts';
import type { Press } from '../../../app/operations/buttons.ts';
import type { NoticeView } from '../../../contract/views.ts';
import { required } from '../../../core/errors.ts';
import { parseJson } from '../../../platform/system/text.ts';
import { type Channel, DeliveryError, type Destination, UNSTORED } from '../channel.ts';
import { type PostOptions, post } from '../post.ts';

const POLL = { seconds: 50, leastGapMs: 500, afterErrorMs: 5_000 };
/** A message has room for 100 buttons. */
const MOST_NOTICES = 40;

interface Update {
  update_id: number;
  callback_query?: { id: string; data?: string; message?: { chat?: { id: number; username?: string } } };
}

/** A group that becomes a supergroup gets a new id, which Telegram reports in an error reply. */
function chatOf({ chat_id, memory }: Destination): string | number {
  return memory.newChatId ?? required(chat_id, 'chat_id');
}

async function call<Result>(
  { url = 'https://api.telegram.org', token }: Destination,
  method: string,
  params: object,
  options?: PostOptions,
): Promise<Result | undefined> {
  const reply = await post(`${url.replace(/\/+$/, '')}/bot${token}/${method}`, JSON.stringify(params), options);
  return parseJson<{ result: Result }>(reply)?.result;
}

function buttonsFor({ id, kind, task_id }: NoticeView): object[] {
  const ack = { text: `Acknowledge ${task_id ?? id}`, callback_data: `ack:${id}` };
  return kind === 'escalated' ? [ack, { text: `Retry ${task_id}`, callback_data: `retry:${id}` }] : [ack];
}

export const telegram: Channel = {
  // A group, whose id is negative, takes 20 messages a minute.
  paceMs: ({ chat_id }) => (/^\d/.test(String(chat_id)) ? 1_000 : 3_000),

  async send(to, message) {
    // With no parse_mode, nothing in the text is markup.
    const { text, count } = compose(message, { limit: 4_096, mostNotices: MOST_NOTICES });
    const hasButtons = to.buttons && message.notices[0]?.id !== UNSTORED;
    const reply_markup = hasButtons ? { inline_keyboard: message.notices.slice(0, count).map(buttonsFor) } : undefined;
    await call(to, 'sendMessage', {
      chat_id: chatOf(to),
      text,
      reply_markup,
      link_preview_options: { is_disabled: true },
    }).catch((error) => {
      const reply = error instanceof DeliveryError ? error.advice.reply : undefined;
      const newId = parseJson<{ parameters?: { migrate_to_chat_id?: number } }>(reply ?? '')?.parameters
        ?.migrate_to_chat_id;
      if (newId) to.memory.newChatId = newId;
      throw error;
    });
    return count;
  },

  async listen(to, onPress, stop) {
    for (let offset = 0; to.buttons && !stop.aborted; ) {
      const gap = sleep(POLL.leastGapMs);
      try {
        const params = { offset, timeout: POLL.seconds, allowed_updates: ['callback_query'] };
        // 409 means that another program polls with this token. Each poll would end the other's.
        const options = { stop, final: [401, 404, 409], timeoutMs: (POLL.seconds + 15) * 1000 };
        for (const update of (await call<Update[]>(to, 'getUpdates', params, options)) ?? []) {
          await answer(to, update, onPress);
          offset = update.update_id + 1;
        }
        await gap;
      } catch (error) {
        if (error instanceof DeliveryError && error.advice.isFinal) throw error;
        await sleep((error instanceof DeliveryError && error.advice.retryAfterMs) || POLL.afterErrorMs);
      }
    }
  },
};

async function answer(
  to: Destination,
  { callback_query: query }: Update,
  onPress: (press: Press) => Promise<string>,
): Promise<void> {
  if (!query) return;
  const chat = query.message?.chat;
  const isOurChat =
    chat && [String(chat.id), `@${chat.username}`.toLowerCase()].includes(String(chatOf(to)).toLowerCase());
  const [, action, notice] = /^(ack|retry):(n-\d+)$/.exec(query.data ?? '') ?? [];
  const text =
    isOurChat && notice
      ? await onPress({ action: action as Press['action'], notice })
      : 'heeler takes no orders from this chat.';
  // Answering fails for a press from before the daemon started. Its action has been done anyway.
  await call(to, 'answerCallbackQuery', { callback_query_id: query.id, text: text.slice(0, 200) }).catch(() => {});
}
