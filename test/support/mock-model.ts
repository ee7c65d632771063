import { createServer, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen, send } from './mock-server.ts';

/** One answer of the model: text, a tool call, an HTTP error, silence, or a cut connection. */
export interface Step {
  text?: string;
  tool?: string;
  input?: object;
  status?: number;
  type?: string;
  message?: string;
  headers?: Record<string, string>;
  stall?: 'headers' | 'body';
  drop?: boolean;
  /** Streams the text one character at a time, this many milliseconds apart. */
  dripMs?: number;
  usage?: object;
  stopReason?: string;
}

export const bash = (command: string, more = {}): Step => ({ tool: 'Bash', input: { command, ...more } });
export const write = (file_path: string, content: string): Step => ({ tool: 'Write', input: { file_path, content } });

/** The Anthropic Messages API on loopback. Each request of the agent's loop takes the next step; the last repeats. */
export async function startMockModel(steps: Step[] | ((request, index: number) => Step)) {
  const requests: string[] = [];
  let replies = 0;
  const server = createServer(async (request, response) => {
    const body = (await json(request).catch(() => ({}))) as { tools?: unknown[]; stream?: boolean; model?: string };
    if (!request.url?.startsWith('/v1/messages')) return send(response, 404, {});
    if (request.url.includes('count_tokens')) return send(response, 200, { input_tokens: 100 });
    // Side calls, such as the one for a title, carry no tools.
    if (!body.tools?.length) return reply(response, body, { text: 'ok' }, ++replies);
    const index = requests.push(JSON.stringify(body)) - 1;
    return reply(
      response,
      body,
      typeof steps === 'function' ? steps(requests[index], index) : steps[Math.min(index, steps.length - 1)],
      ++replies,
    );
  });
  return listen(server, requests);
}

async function reply(response: ServerResponse, body, step: Step, serial: number): Promise<unknown> {
  if (step.status)
    return send(
      response,
      step.status,
      { type: 'error', error: { type: step.type, message: step.message } },
      step.headers,
    );
  if (step.stall === 'headers' || (step.stall && !body.stream)) return;
  if (step.drop && !body.stream) return void response.destroy();
  const block = step.tool
    ? { type: 'tool_use', id: `toolu_${serial}`, name: step.tool, input: step.input }
    : { type: 'text', text: step.text ?? 'partial' };
  const stop_reason = step.stopReason ?? (step.tool ? 'tool_use' : 'end_turn');
  const usage = { input_tokens: 100, output_tokens: 20, ...step.usage };
  const message = {
    id: `msg_${serial}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content: [],
    stop_reason: null,
    usage,
  };
  if (!body.stream) return send(response, 200, { ...message, content: [block], stop_reason }, step.headers);

  response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
  const event = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  event('message_start', { message: { ...message, usage: { ...usage, output_tokens: 1 } } });
  event('content_block_start', {
    index: 0,
    content_block: step.tool ? { ...block, input: {} } : { type: 'text', text: '' },
  });
  if (step.tool)
    event('content_block_delta', {
      index: 0,
      delta: { type: 'input_json_delta', partial_json: JSON.stringify(step.input) },
    });
  for (const text of step.tool ? [] : step.dripMs ? [...(block.text ?? '')] : [block.text]) {
    event('content_block_delta', { index: 0, delta: { type: 'text_delta', text } });
    if (step.dripMs) await new Promise((resolve) => setTimeout(resolve, step.dripMs));
  }
  if (step.drop) return void setTimeout(() => response.destroy(), 100);
  if (step.stall) return;
  event('content_block_stop', { index: 0 });
  event('message_delta', { delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } });
  event('message_stop');
  response.end();
}
