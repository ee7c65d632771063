import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export interface Received {
  at: number;
  url: string;
  headers: IncomingHttpHeaders;
  raw: string;
  // biome-ignore lint/suspicious/noExplicitAny: each service has a body of its own
  body: any;
}

type Answer = [status: number, body?: object, headers?: Record<string, string>];

/** A service on loopback. `judge` names the rule that a request breaks, if it breaks one. */
async function standIn(
  paceMs: number,
  judge: (request: Received) => string | false,
  aside?: (request: Received) => Promise<Answer> | false,
) {
  const service = {
    url: '',
    accepted: [] as Received[],
    refused: [] as Received[],
    broken: [] as string[],
    refusals: [] as Answer[],
  };
  const answer = (request: Received): Answer => {
    const isTooSoon = request.at - (service.accepted.at(-1)?.at ?? 0) < paceMs;
    const broken = judge(request) || (isTooSoon && 'too many requests');
    if (broken) service.broken.push(broken);
    const refusal = broken ? ([isTooSoon ? 429 : 400, { error: broken }] as Answer) : service.refusals.shift();
    (refusal ? service.refused : service.accepted).push(request);
    return refusal ?? [200, { ok: true }];
  };
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming);
    const request = { at: Date.now(), url: incoming.url ?? '', headers: incoming.headers, raw, body: JSON.parse(raw) };
    const [status, body = {}, headers] = (await aside?.(request)) || answer(request);
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  service.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => void server.close().closeAllConnections());
  return service;
}

export const webhook = () => standIn(0, ({ headers }) => !headers['webhook-id'] && 'no id');

export const slack = () =>
  standIn(
    1_000,
    ({ body }) =>
      (body.text.length > 3_000 && 'too long') || (/[<>]|&(?!amp;|lt;|gt;)/.test(body.text) && 'not escaped'),
  );

export const discord = () =>
  standIn(
    2_000,
    ({ body, url }) =>
      (body.content.length > 2_000 && 'too long') ||
      (body.allowed_mentions?.parse?.length !== 0 && 'may ping') ||
      (!url.includes('wait=true') && 'not confirmed'),
  );

export const ntfy = () =>
  standIn(
    5_000,
    ({ body, url }) =>
      (Buffer.byteLength(body.message) > 4_096 && 'an attachment') ||
      ((url !== '/' || !body.topic) && 'JSON goes to the root'),
  );

export async function telegram() {
  const bot = { updates: [] as { update_id: number }[], answers: [] as string[], polls: 0, conflict: false };
  const judge = ({ body }: Received) => {
    const buttons = body.reply_markup?.inline_keyboard.flat() ?? [];
    const isOversized =
      buttons.length > 100 || buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64);
    return (body.text.length > 4_096 && 'too long') || (body.parse_mode && 'markup') || (isOversized && 'bad buttons');
  };
  const aside = async ({ url, body }: Received): Promise<Answer> => {
    if (url.endsWith('/answerCallbackQuery')) return [200, { result: bot.answers.push(body.text) > 0 }];
    bot.polls += 1;
    if (bot.conflict) return [409, { description: 'Conflict: terminated by other getUpdates request' }];
    bot.updates = bot.updates.filter(({ update_id }) => update_id >= body.offset);
    await sleep(bot.updates.length > 0 ? 0 : 100);
    return [200, { result: bot.updates }];
  };
  const service = await standIn(1_000, judge, (request) => !request.url.endsWith('/sendMessage') && aside(request));
  let presses = 0;
  const press = (chat: number, data: string) =>
    bot.updates.push({
      update_id: ++presses,
      callback_query: { id: String(presses), data, message: { chat: { id: chat } } },
    } as { update_id: number });
  return Object.assign(service, { bot, press });
}
