import { CHROMIUM } from './browser.ts';
import { hasNamespaces } from './network.ts';
import { hasPostgres } from './postgres.ts';

/** Says what this machine cannot test. CI installs PostgreSQL, so there its absence is a failure. */
export function setup(): void {
  const skipped = [
    !CHROMIUM && "chromium is not on PATH, so the dashboard's tests are skipped",
    !hasPostgres && 'PostgreSQL is not installed, so the tests of several machines are skipped',
    hasPostgres &&
      !hasNamespaces &&
      "network namespaces need root and iproute2, so the tests of hosts' faults are skipped",
  ].filter(Boolean);
  if (!(hasPostgres && CHROMIUM) && process.env.HEELER_TEST_ALL) throw new Error(skipped.join('; '));
  for (const what of skipped) console.warn(`Note: ${what}.`);
}
