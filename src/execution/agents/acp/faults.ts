import type { Death } from '../../../core/death.ts';
import type { Signal } from '../../../core/watchdog/signal.ts';
import { causeOfStatus, classify } from '../faults/classify.ts';
import type { Ending, RpcError } from './protocol.ts';

const AUTH_REQUIRED = -32000;
/** opencode retries in silence, for hours if it is told to. Only its log shows that. */
const FAILED_REQUEST = /level=ERROR .*message="stream error".* small=false .*error\.error="(.*)"/g;

const BY_REASON: Record<string, Death | null> = {
  end_turn: null,
  max_tokens: { cause: 'error_crash', evidence: "it reached the model's token limit" },
  max_turn_requests: { cause: 'tool_loop', evidence: 'it reached its own limit of requests in one turn' },
  refusal: { cause: 'error_crash', evidence: 'the model refused to go on' },
  cancelled: { cause: 'process_gone', evidence: 'its turn was cancelled' },
  silent: { cause: 'unknown', evidence: 'it ended its turn without a word or a tool call' },
  denied: { cause: 'error_crash', evidence: 'The agent keeps asking for what it is denied', needsPerson: true },
};

/** Null if the agent claims to have finished. What no other attempt could fix is `auth`, which pauses the agent. */
export function failureOf(ending: Ending): Death | null {
  if (ending.type === 'unfit') return { cause: 'auth', evidence: `it does not work as an ACP agent: ${ending.why}` };
  if (ending.type === 'ended') {
    const failure = BY_REASON[ending.reason];
    return failure === undefined ? { cause: 'unknown', evidence: `it stopped for "${ending.reason}"` } : failure;
  }
  const { step, error } = ending;
  const evidence = textOf(error);
  if (step === 'model') return { cause: 'auth', evidence: `it does not take the configured model: ${evidence}` };
  const cause = causeOf(error, evidence);
  return { cause: cause ?? 'error_crash', evidence, ...(step === 'resume' && !cause && { conversationLost: true }) };
}

/** Some agents give the HTTP status as the code, and some use the code for a missing login for any error. */
function causeOf({ code }: RpcError, text: string): Death['cause'] | null {
  if (code === 404) return 'auth';
  return classify(text) ?? (code === AUTH_REQUIRED ? 'auth' : causeOfStatus(code));
}

function textOf({ message, data }: RpcError): string {
  if (data === undefined || data === null) return message;
  return `${message}: ${typeof data === 'string' ? data : JSON.stringify(data)}`;
}

export function retriesIn(log: string): Signal[] {
  return [...log.matchAll(FAILED_REQUEST)].flatMap(([, evidence = '']) => {
    const cause = classify(evidence);
    return cause ? { type: 'retrying', trouble: { cause, evidence } } : [];
  });
}
