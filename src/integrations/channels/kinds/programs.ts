import { createHmac } from 'node:crypto';
import type { Message } from '../../../app/compose.ts';
import { oneLine } from '../../../core/text/format.ts';
import { execute } from '../../../platform/system/execute.ts';
import { expandTilde } from '../../../platform/system/home.ts';
import { type Channel, DeliveryError } from '../channel.ts';
import { post } from '../post.ts';

const COMMAND_TIMEOUT_MS = 30_000;

function bodyOf({ occasion, notices, total }: Message): string {
  return JSON.stringify({ occasion, notices, total });
}

export const command: Channel = {
  paceMs: () => 1_000,
  async send({ command: [program = '', ...args] = [], cwd, env }, message) {
    const { exit, stderr } = await execute(expandTilde(program), args, {
      cwd,
      env,
      input: `${bodyOf(message)}\n`,
      timeout: COMMAND_TIMEOUT_MS,
    });
    if (exit !== 0) throw new DeliveryError(`${program} exited ${exit} ${oneLine(stderr, 200)}`.trim());
    return message.notices.length;
  },
};

/** Follows the Standard Webhooks 1.0 specification. */
export const webhook: Channel = {
  paceMs: () => 1_000,
  async send({ url = '', secret }, message) {
    const [body, id, timestamp] = [bodyOf(message), `msg_${message.id}`, String(Math.floor(Date.now() / 1000))];
    const headers: Record<string, string> = { 'webhook-id': id, 'webhook-timestamp': timestamp };
    if (secret) {
      const key = Buffer.from(secret.slice('whsec_'.length), 'base64');
      headers['webhook-signature'] =
        `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
    }
    await post(url, body, { headers, final: [410] });
    return message.notices.length;
  },
};
