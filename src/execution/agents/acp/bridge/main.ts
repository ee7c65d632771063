import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../../core/errors.ts';
import { duration } from '../../../../core/text/format.ts';
import type { BridgeEvent, Ending, Plan } from '../protocol.ts';
import type { Conversation } from './conversation.ts';
import { Program } from './program.ts';

/** Less than the time that the keeper's end allows. */
const GOODBYE_MS = 2_000;
const SIGNALLED = 128;

const plan: Plan = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8'));
const program = new Program(plan);
let conversation: Conversation | undefined;
let isStopped = false;

function emit(event: BridgeEvent): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function unfit(why: string): Ending {
  return { type: 'unfit', why: program.lastWords ? `${why}. It printed: ${program.lastWords}` : why };
}

/** Gives the agent's exit status if it dies first. */
async function converse(): Promise<Ending | number> {
  // The SDK is loaded only now, while the agent starts.
  const { Conversation, PROTOCOL_VERSION } = await import('./conversation.ts');
  conversation = new Conversation(program.stream, plan, emit);
  const hello = await Promise.race([
    conversation.handshake().catch((error) => `it refused the handshake (${messageOf(error)})`),
    program.exited.then((status) => (status > SIGNALLED ? status : `it exited ${status} before the handshake`)),
    program.flooded.then(() => 'it prints something else'),
    sleep(plan.handshakeMs, `it did not answer the handshake in ${duration(plan.handshakeMs)}`),
  ]);
  if (typeof hello === 'number') return hello;
  if (typeof hello === 'string') return unfit(hello);
  if (hello?.protocolVersion !== PROTOCOL_VERSION)
    return unfit(`it speaks version ${hello?.protocolVersion} of the protocol, and heeler speaks ${PROTOCOL_VERSION}`);
  return Promise.race([conversation.run(readFileSync(0, 'utf8'), hello), program.exited]);
}

/** A cancelled turn ends the agent's commands, and some agents then report their cost. */
function stop(): void {
  isStopped = true;
  conversation?.cancel();
  setTimeout(() => exit(0), GOODBYE_MS);
}

function exit(status: number): never {
  return process.exit(isStopped ? SIGNALLED + constants.signals.SIGTERM : status);
}

async function main(): Promise<void> {
  process.on('SIGTERM', stop);
  const outcome = await converse().catch((error) => unfit(`its answer cannot be read (${messageOf(error)})`));
  if (typeof outcome === 'number') exit(outcome);
  if (!isStopped) emit(outcome);
  if (outcome.type === 'unfit') exit(1);
  // It may still have to save the session.
  program.close();
  await Promise.race([program.exited, sleep(GOODBYE_MS)]);
  exit(0);
}

void main();
