// A scripted agent that speaks the Agent Client Protocol, without the SDK. Its argument is a file of steps. Like the
// real ones it prints a banner, plays a loaded session back, ends its turn at a rejection and quits when its client does.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [file] = process.argv.slice(2);
const { steps, answers = {} } = JSON.parse(readFileSync(file, 'utf8'));
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const update = (sessionUpdate, more) =>
  send({ method: 'session/update', params: { sessionId: 's', update: { sessionUpdate, ...more } } });
const say = (text) => update('agent_message_chunk', { content: { type: 'text', text } });
let onAnswer;

/** The steps go on from one process to the next, and the last repeats. */
function nextStep() {
  const index = existsSync(`${file}.next`) ? Number(readFileSync(`${file}.next`, 'utf8')) : 0;
  writeFileSync(`${file}.next`, String(index + 1));
  return { toolCallId: `call-${index}`, ...steps[Math.min(index, steps.length - 1)] };
}

async function isAllowed(toolCall) {
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, optionId: kind, name: kind }));
  send({ id: 'ask', method: 'session/request_permission', params: { sessionId: 's', toolCall, options } });
  const { outcome } = await new Promise((resolve) => {
    onAnswer = resolve;
  });
  return outcome.optionId === 'allow_once';
}

async function turn() {
  for (;;) {
    const { toolCallId, shell, says, usageUpdate, answer } = nextStep();
    if (usageUpdate) update('usage_update', { size: 200_000, ...usageUpdate });
    for (const piece of says?.split(/(?<= )/) ?? []) say(piece);
    if (!shell) return answer ?? { result: { stopReason: 'end_turn' } };
    update('tool_call', { toolCallId, kind: 'execute', title: 'bash', status: 'pending' });
    if (!(await isAllowed({ toolCallId, rawInput: { command: shell } }))) return { result: { stopReason: 'end_turn' } };
    const [exit] = await once(spawn('sh', ['-c', shell], { stdio: 'ignore' }), 'exit');
    update('tool_call_update', { toolCallId, status: 'completed', rawOutput: { metadata: { exit } } });
  }
}

const methods = {
  initialize: () => ({ result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } }),
  'session/new': () => ({ result: { sessionId: 's', models: { currentModelId: 'claude-sonnet-4-5' } } }),
  'session/load': () => say('Said in an earlier run.') ?? { result: {} },
  'session/prompt': turn,
};

console.log('Scripted agent 1.0');
createInterface(process.stdin)
  .on('close', () => process.exit())
  .on('line', async (line) => {
    const { id, method, result } = JSON.parse(line);
    appendFileSync(`${file}.heard`, `${line}\n`);
    if (!method) return onAnswer(result);
    const answer = answers[method] ??
      (await methods[method]?.()) ?? { error: { code: -32601, message: 'No such method' } };
    if (id !== undefined) send({ id, ...answer });
  });
