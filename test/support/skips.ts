import { CHROMIUM } from './browser.ts';
import { hasPackageTools, sandbox, USERS } from './confined.ts';
import { GITEA } from './gitea.ts';
import { hasNamespaces } from './network.ts';
import { hasPostgres } from './postgres.ts';

/** Says what this machine cannot test. What CI installs must not be missing there. */
export function setup(): void {
  const skipped = [
    !CHROMIUM && "chromium is not on PATH, so the dashboard's tests are skipped",
    !hasPostgres && 'PostgreSQL is not installed, so the tests of several machines are skipped',
    hasPostgres &&
      !hasNamespaces &&
      "network namespaces need root and iproute2, so the tests of hosts' faults are skipped",
    !GITEA && 'gitea is not on PATH, so pull requests are not tried on a real forge',
    !sandbox && 'bubblewrap does not work here, so the tests of confinement are skipped',
    !hasPackageTools && 'go, uv or /usr/bin/pytest is missing, so confined agents are not tried with them',
    USERS.join() === 'root' && 'the user nobody cannot run this build, so confinement is tested as root alone',
  ].filter(Boolean);
  if (!(hasPostgres && CHROMIUM && GITEA && sandbox && hasPackageTools) && process.env.HEELER_TEST_ALL)
    throw new Error(skipped.join('; '));
  for (const what of skipped) console.warn(`Note: ${what}.`);
}
