import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { WORK, world } from '../support/fixtures.ts';
import * as services from '../support/services.ts';
import { withSkippingClock } from '../support/variant.ts';

const SECRET = `whsec_${Buffer.from('a secret of more than 24 bytes').toString('base64')}`;
const TOKEN = '12345:telegram-token-for-tests';
const occasions = (service) => service.accepted.map(({ body }) => body.occasion);
const plan = (w, count: number) => w.plan('run', Array(count).fill({ prompt: 'x'.repeat(70) }));

test('a notice is pushed, repeated, escalated and digested, and keeps its id until it is acknowledged', async () => {
  const [ordinary, phone] = [await services.webhook(), await services.webhook()];
  const notify = [
    { kind: 'webhook', url: ordinary.url, secret: SECRET },
    { kind: 'webhook', url: phone.url, escalation: true },
  ];
  const w = world({ notify, notices: { remind_after: '1h', max_reminders: 2, digest_every: '1h' } });
  const skip = await withSkippingClock(w);
  const anHourLater = async (channel, count: number) => {
    await skip(3_600_000);
    await expect.poll(() => channel.accepted.length).toBe(count);
  };
  await w.run('t');
  await expect.poll(() => w.json('inbox')).toMatchObject([{ state: 'delivered' }]);
  await anHourLater(ordinary, 2);
  await anHourLater(ordinary, 3);
  await anHourLater(phone, 1);
  await anHourLater(phone, 2);
  expect(occasions(phone)).toEqual(['escalation', 'digest']);
  await expect.poll(() => occasions(ordinary)).toEqual(['new', 'reminder', 'reminder', 'digest']);
  for (const { raw, headers } of ordinary.accepted) {
    expect(new Webhook(SECRET).verify(raw, headers as Record<string, string>)).toMatchObject({
      notices: [{ id: 'n-1', task_id: 't', kind: 'done' }],
    });
  }
  expect(new Set(ordinary.accepted.map(({ headers }) => headers['webhook-id'])).size).toBe(4);

  await w.heeler('ack', 't');
  await skip(86_400_000);
  await w.run('next');
  await expect.poll(() => occasions(ordinary).slice(4)).toEqual(['new']);
  expect(phone.accepted).toHaveLength(2);
});

test('a channel that is down is retried across a restart, and holds up no other', async () => {
  const down = await services.webhook();
  down.refusals.push([503], [302, {}, { location: '/elsewhere' }]);
  const notify = [
    { kind: 'command', command: ['sleep', '20'] },
    { kind: 'webhook', url: down.url },
    { kind: 'command', command: ['sh', '-c', 'cat >>"$OUT/pushed"'] },
  ];
  const w = world({ notify });
  await w.run('t');
  await expect.poll(() => w.lines('pushed').map((line) => JSON.parse(line).notices[0].id)).toEqual(['n-1']);
  await expect
    .poll(async () => (await w.json('status')).warnings)
    .toEqual([expect.stringMatching(/webhook #2 fails \(HTTP (503|302)/)]);
  await w.killDaemon();
  await expect.poll(() => down.accepted).toHaveLength(1);
  expect(
    new Set([...down.refused, ...down.accepted].map(({ headers, url }) => `${headers['webhook-id']} ${url}`)).size,
  ).toBe(1);
  expect(w.lines('pushed')).toHaveLength(1);
});

test('a burst of hostile notices reaches every chat in few messages, within its limits', async () => {
  const chats = {
    slack: await services.slack(),
    discord: await services.discord(),
    ntfy: await services.ntfy(),
    telegram: await services.telegram(),
  };
  const w = world({
    concurrency: 30,
    notify: Object.entries(chats).map(([kind, { url }]) => ({
      kind,
      url: `${url}${kind === 'ntfy' ? '/my-topic' : ''}`,
      token: TOKEN,
      chat_id: 7,
    })),
  });
  w.script(
    'default',
    `${WORK}echo '<!channel> @everyone [click](http://example.invalid) & *bold* ${'한글'.repeat(500)}'`,
  );
  await plan(w, 1);
  await plan(w, 30);
  for (const [kind, chat] of Object.entries(chats)) {
    await expect
      .poll(() => new Set(chat.accepted.flatMap(({ raw }) => raw.match(/\[n-\d+/g))).size, { message: kind })
      .toBe(31);
    expect([kind, chat.broken, chat.accepted.length < 12]).toEqual([kind, [], true]);
  }
  expect(chats.slack.accepted[0].body.text).toContain('&lt;!channel&gt;');
  expect(chats.discord.accepted[0].body.content).toContain('[click\\](http');
  expect(chats.ntfy.accepted[0]).toMatchObject({
    body: { topic: 'my-topic' },
    headers: { authorization: `Bearer ${TOKEN}` },
  });
});

test("each service's own word on a 429 is obeyed, and a dead address is left alone", async () => {
  const [slack, discord, telegram, dead] = [
    await services.slack(),
    await services.discord(),
    await services.telegram(),
    await services.discord(),
  ];
  slack.refusals.push([429, {}, { 'retry-after': '3' }]);
  discord.refusals.push([429, { retry_after: 3.2 }]);
  telegram.refusals.push([429, { parameters: { retry_after: 3 } }]);
  dead.refusals.push([404]);
  const kinds = [
    ['slack', slack],
    ['discord', discord],
    ['telegram', telegram],
    ['discord', dead],
  ] as const;
  const w = world({ notify: kinds.map(([kind, { url }]) => ({ kind, url, token: TOKEN, chat_id: 7 })) });
  await w.run('t');
  for (const service of [slack, discord, telegram]) {
    await expect.poll(() => service.accepted).toHaveLength(1);
    expect(service.accepted[0].at - service.refused[0].at).toBeGreaterThanOrEqual(3_000);
  }
  expect([dead.accepted, (await w.json('status')).warnings]).toEqual([
    [],
    [expect.stringContaining('it is off until')],
  ]);
});

test("Telegram's buttons obey only the configured chat, and only while the notice is open", async () => {
  const telegram = await services.telegram();
  const w = world({
    gate: { max_failures: 1 },
    notify: [{ kind: 'telegram', url: telegram.url, token: TOKEN, chat_id: 7 }],
  });
  await w.run('t', undefined, '--check', 'test $HEELER_ATTEMPT = 2');
  await expect.poll(() => telegram.accepted).toHaveLength(1);
  const [ack, retry] = telegram.accepted[0].body.reply_markup.inline_keyboard[0].map(
    ({ callback_data }) => callback_data,
  );
  for (const [chat, data] of [
    [8, ack],
    [8, retry],
    [7, retry],
    [7, retry],
  ])
    telegram.press(chat, data);
  await expect
    .poll(() => telegram.bot.answers)
    .toEqual([
      ...Array(2).fill('heeler takes no orders from this chat.'),
      'Retrying t.',
      'n-1 has been dealt with already.',
    ]);
  expect((await w.ended('t')).overall).toBe('PASS');
  telegram.press(7, 'ack:n-2');
  await expect.poll(() => w.json('inbox')).toEqual([]);

  telegram.bot.conflict = true;
  await expect
    .poll(async () => (await w.json('status')).warnings)
    .toEqual([expect.stringContaining('a bot of their own')]);
});

test("a channel's secrets come from env_file or the environment, and never reach a task", async () => {
  const hook = await services.webhook();
  const w = world({
    env_file: 'secrets.env',
    notify: [
      { kind: 'webhook', url_env: 'HOOK_ADDRESS', secret_env: 'SIGNING' },
      { kind: 'slack', url_env: 'UNSET' },
    ],
  });
  w.write({ 'secrets.env': `\ufeff# mine\r\nexport SIGNING="${SECRET}"\r\n` }, w.home);
  w.env.HOOK_ADDRESS = hook.url;
  const task = await w.run('t', `env >"$OUT/env"; echo "${hook.url}"; ${WORK}`);
  expect(task.summary).toBe('[masked]');
  expect(w.read('env')).not.toMatch(/HOOK_ADDRESS|SIGNING/);
  await expect.poll(() => hook.accepted).toMatchObject([{ headers: { 'webhook-signature': expect.any(String) } }]);

  const { status, stdout } = await w.heeler('doctor', '--notify');
  expect([status, occasions(hook)]).toEqual([1, ['new', 'trial']]);
  expect(stdout).toMatch(/ok +channel webhook #1[\s\S]*fail +channel slack #2 +UNSET is set neither/);

  const slack = await services.slack();
  w.write({ 'secrets.env': `SIGNING=${SECRET}\nUNSET=${slack.url}` }, w.home);
  await expect.poll(() => slack.accepted).toHaveLength(1);
});

test.each([
  [{ kind: 'telegram', token: TOKEN }, 'notify[1].chat_id is missing'],
  [{ kind: 'slack', url: 'hooks.example.invalid/private-part' }, 'must be an address'],
  [{ kind: 'webhook', url: 'http://127.0.0.1:1', secret: 'private-part' }, 'whsec_'],
])('a bad channel is refused without showing its secrets: %j', async (channel, message) => {
  const { status, stderr } = await world({ notify: [channel] }).heeler('add', 'x');
  expect([status, stderr.includes(message), stderr.includes('private-part')]).toEqual([2, true, false]);
});
