import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { FakeGitHub } from '../support/github.ts';
import { sh } from '../support/shell.ts';
import type { World } from '../support/world.ts';

export const PATIENCE = { timeout: 90_000, interval: 100 };

/** Gives a world's repository a remote on a fake GitHub. `forge` is the table for its settings. */
export async function withHub(w: World) {
  const hub = await new FakeGitHub(w.root).start();
  onTestFinished(() => {
    hub.close();
    expect(hub.faults).toEqual([]);
  });
  w.git('config', 'remote.origin.url', hub.gitDir);
  w.git('config', 'remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*');
  w.git('push', '--quiet', 'origin', 'main');
  w.git('clone', '--quiet', hub.gitDir, '../theirs');
  w.env.FORGE_TOKEN = hub.token;
  return { hub, forge: { kind: 'github', url: hub.url, token_env: 'FORGE_TOKEN', poll: '200ms' } };
}

/** Someone else commits on a branch of the remote, from the clone `theirs`. Returns that commit. */
export function pushAsOther(w: World, branch: string, script: string): string {
  const git = 'git -c user.name=Other -c user.email=other@example.invalid';
  const steps = `git fetch -q; git checkout -q --detach origin/${branch}; ${script}; git add -A; ${git} commit -qm Theirs`;
  return sh(w, `${steps}; git push -qf origin HEAD:refs/heads/${branch}; git rev-parse HEAD`, join(w.root, 'theirs'));
}

/** Waits until the task is in review, and returns it. */
export async function inReview(w: World, id: string, more = {}) {
  await expect.poll(() => w.show(id), PATIENCE).toMatchObject({ state: 'in_review', ...more });
  return w.show(id);
}
