import type { Draft } from '../../app/operations/draft.ts';
import { within } from '../../app/operations/entries.ts';
import { BadInput } from '../../core/errors.ts';
import type { Fleet } from '../../core/fleet.ts';
import { canInherit } from '../../core/hosts/lineage.ts';
import type { Spec, Task } from '../../core/task/task.ts';
import { oneLine } from '../../core/text/format.ts';
import { named } from '../../platform/config/validate.ts';
import { remoteUrl } from '../../platform/git/address.ts';
import { branchRef, type Git } from '../../platform/git/git.ts';
import { noteOnUnpushed } from '../../platform/git/target.ts';
import { holdsSecret } from '../../platform/store/seal.ts';
import { maskShapes } from '../../platform/system/secrets.ts';

/** The remote through which other hosts can get the work, or why there is none. */
type Route = { url: string; note: string | null } | { url: null; why: string };

/** Gives each new task its remote, or pins it here if it cannot travel. Returns what the user should know. */
export async function place(fleet: Fleet, host: string, drafts: Draft[], known: Task[]): Promise<string[]> {
  const routes = new Map<string, Route>();
  const bound = new Map<Draft, string>();
  const notes = new Set<string>();
  for (const draft of drafts) {
    const { spec, gate } = draft.task;
    const key = `${spec.checkout} ${spec.target} ${spec.sharedDir}`;
    const route = routes.get(key) ?? (await routeOf(draft.site.git, spec, gate));
    routes.set(key, route);
    if (route.url === null) bound.set(draft, route.why);
    else {
      spec.remote = route.url;
      if (route.note) notes.add(route.note);
      if (draft.maskedPrompt !== draft.entry.prompt) bound.set(draft, 'its prompt holds a secret');
      else if (holdsSecret(gate)) bound.set(draft, 'its set-up or a check holds a secret');
    }
  }

  const specs = new Map([...known, ...drafts.map(({ task }) => task)].map(({ id, spec }) => [id, spec]));
  const hosts = Object.fromEntries(fleet.hosts);
  for (const draft of drafts) {
    const { task, entry } = draft;
    const child = { ...task.spec, home: host };
    const parents = task.after
      .map((id) => ({ id, spec: { home: host, ...(specs.get(id) as Spec) } }))
      .filter(({ spec }) => spec.sharedDir === null);
    for (const { id, spec } of parents.filter(({ spec }) => spec.home !== host && !canInherit(child, spec))) {
      const place = spec.remote ?? `${spec.home} alone`;
      notes.add(`the task gets the summary of ${id} but not its work, which is on ${place}`);
    }
    const local = parents.find(({ spec }) => !spec.remote && canInherit(child, spec))?.id;
    const why = bound.get(draft) ?? (local && `it follows ${local}, whose work is on no remote`);
    task.spec.pin = within(entry, () => {
      const wanted = entry.host === undefined ? undefined : named(hosts, entry.host, 'host').name;
      if (why && (wanted ?? host) !== host) throw new BadInput(`the task cannot go to ${wanted}, because ${why}`);
      return why ? host : wanted;
    });
    if (why && entry.host === undefined && fleet.hosts.size > 1) notes.add(`the task stays on ${host}, because ${why}`);
  }
  return [...notes];
}

async function routeOf(git: Git, { sharedDir, target }: Spec, { remote, upstream }: Task['gate']): Promise<Route> {
  if (upstream) return { url: null, why: `its branch goes to a fork of ${upstream}` };
  if (sharedDir !== null) return { url: null, why: 'it works in place' };
  if (target === null) return { url: null, why: 'HEAD is detached' };
  const [url, note] = await Promise.all([remoteUrl(git, remote), noteOnUnpushed(git, remote, target)]);
  if (url === null) return { url: null, why: `the repository has no remote "${remote}"` };
  if (note === undefined) {
    const { exit, stderr } = await git.attempt(['ls-remote', '--exit-code', '--', remote, branchRef(target)]);
    if (exit === 2) return { url: null, why: `${remote} has no branch ${target}` };
    if (exit !== 0)
      throw new BadInput(`cannot reach the remote ${remote} (${url}): ${maskShapes(oneLine(stderr, 400))}`);
  }
  return { url, note: note ?? null };
}
