import { compose } from '../../../app/compose.ts';
import type { Channel } from '../channel.ts';
import { post } from '../post.ts';

const SLACK_ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

export const slack: Channel = {
  paceMs: () => 1_000,
  async send({ url = '' }, message) {
    // Escaping prevents mentions such as <!channel> and <@user>.
    const { text, count } = compose(message, {
      limit: 3_000,
      escapeMarkup: (raw) => raw.replace(/[&<>]/g, (sign) => SLACK_ENTITIES[sign] ?? sign),
    });
    await post(url, JSON.stringify({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false }), {
      final: [403, 404, 410],
    });
    return count;
  },
};

const DISCORD_SUPPRESS_EMBEDS = 4;

export const discord: Channel = {
  paceMs: () => 2_000,
  async send({ url = '' }, message) {
    const { text, count } = compose(message, {
      limit: 2_000,
      escapeMarkup: (raw) => raw.replace(/[\\*_~`|<>#]|\](?=\()/g, '\\$&'),
    });
    const address = new URL(url);
    // Without this, Discord reports success even for a message that it did not save.
    address.searchParams.set('wait', 'true');
    const body = { content: text, allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS };
    // Discord blocks the IP address of a sender that keeps retrying after these statuses.
    await post(address.href, JSON.stringify(body), { final: [401, 403, 404] });
    return count;
  },
};

const NTFY_PRIORITY = { usual: 3, urgent: 5 };

export const ntfy: Channel = {
  paceMs: () => 5_000,
  async send({ url = '', token }, message) {
    // A longer message would become an attachment.
    const { text, count } = compose(message, { limit: 4_000, measure: (raw) => Buffer.byteLength(raw) });
    // ntfy takes JSON at the root URL, with the topic in the body. Unlike headers, JSON can hold any characters.
    const address = new URL(url.replace(/\/+$/, ''));
    const topic = decodeURIComponent(address.pathname.split('/').at(-1) ?? '');
    const priority = message.occasion === 'escalation' ? NTFY_PRIORITY.urgent : NTFY_PRIORITY.usual;
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    await post(
      new URL(`.${address.search}`, address).href,
      JSON.stringify({ topic, title: 'heeler', message: text, priority }),
      { headers },
    );
    return count;
  },
};
