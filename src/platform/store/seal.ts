import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { Refusal } from '../../core/errors.ts';
import type { Check, GateConfig } from '../../core/task/checks.ts';
import { readOrMakeJson } from '../system/files.ts';
import type { Home } from '../system/home.ts';
import type { Mask } from '../system/secrets.ts';

// A gate outlasts its task's place in the vault, for `retry` and `merge`. So a command that holds a secret is stored
// with the task, encrypted under a key that never leaves the home.

const CIPHER = 'aes-256-gcm';

type Stored = Pick<Check, 'run' | 'sealed'>;

export function holdsSecret({ checks, sealedSetup }: GateConfig): boolean {
  return sealedSetup !== undefined || checks.some(({ sealed }) => sealed !== undefined);
}

/** The gate as it may be stored and shown. What `earlier` had sealed stays so, though `mask` may not know its secret. */
export function sealGate(home: Home, gate: GateConfig, mask: Mask, earlier?: GateConfig): GateConfig {
  const known = earlier ? [setupOf(earlier), ...earlier.checks] : [];
  const store = (command: string): Stored => {
    const masked = mask(command);
    if (masked === command && !known.some(({ sealed }) => sealed)) return { run: command };
    const sealed = encrypt(home, command);
    // The mark keeps apart commands that differ only in their secrets.
    const run =
      known.find((each) => each.sealed === sealed)?.run ?? (masked !== command && `${masked} #${sealed.slice(0, 8)}`);
    return run ? { run, sealed } : { run: command };
  };
  const checks = gate.checks.map((check): Check => {
    const stored = store(check.run);
    return { ...check, ...stored, name: check.name === check.run ? stored.run : check.name };
  });
  const setup = gate.setup === null ? undefined : store(gate.setup);
  return { ...gate, checks, setup: setup?.run ?? null, sealedSetup: setup?.sealed };
}

/** The gate with its commands as they were written, for the agent. */
export function openGate(home: Home, gate: GateConfig): GateConfig {
  const checks = gate.checks.map((check) => ({ ...check, run: openCommand(home, check) }));
  return { ...gate, checks, setup: gate.setup && openCommand(home, setupOf(gate)) };
}

export function openCommand(home: Home, { run, sealed }: Stored): string {
  if (sealed === undefined) return run;
  const [nonce, tag, text] = sealed.split('.').map((part) => Buffer.from(part, 'hex')) as [Buffer, Buffer, Buffer];
  try {
    const decipher = createDecipheriv(CIPHER, keysOf(home).cipher, nonce).setAuthTag(tag);
    return Buffer.concat([decipher.update(text), decipher.final()]).toString();
  } catch {
    throw new Refusal(
      `the key to the secret in \`${run}\` is gone; give the check again with \`heeler retry --check\``,
    );
  }
}

function setupOf({ setup, sealedSetup }: GateConfig): Stored {
  return { run: setup ?? '', sealed: sealedSetup };
}

/** The nonce follows from the command, so that equal commands stay equal for the merge queue and the base's results. */
function encrypt(home: Home, command: string): string {
  const keys = keysOf(home);
  const nonce = createHmac('sha256', keys.nonce).update(command).digest().subarray(0, 12);
  const cipher = createCipheriv(CIPHER, keys.cipher, nonce);
  const text = Buffer.concat([cipher.update(command), cipher.final()]);
  return [nonce, cipher.getAuthTag(), text].map((part) => part.toString('hex')).join('.');
}

function keysOf(home: Home): { cipher: Buffer; nonce: Buffer } {
  const hex = readOrMakeJson(join(home.secrets, 'seal+key.json'), () => randomBytes(64).toString('hex'));
  const bytes = Buffer.from(hex, 'hex');
  return { cipher: bytes.subarray(0, 32), nonce: bytes.subarray(32) };
}
