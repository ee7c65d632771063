import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';

const HANDSHAKE_MS = 3_500;

/** Node gives up each of a host's addresses but the last after 250 ms, which is too soon on a slow network. */
export function allowSlowHandshakes(): void {
  setDefaultAutoSelectFamilyAttemptTimeout(HANDSHAKE_MS);
}
