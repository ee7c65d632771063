import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ForgePlace } from '../../core/forge/pull.ts';
import type { GateConfig } from '../../core/task/checks.ts';
import { clip } from '../../core/text/format.ts';
import { type Address, addressOf, remoteUrl } from '../git/address.ts';
import type { Git } from '../git/git.ts';
import { type Project, PULL_TEMPLATE } from './project.ts';
import type { Config } from './schema.ts';

const LONGEST_TEMPLATE = 8_000;

/** Where a repository's pull requests go. */
export type PullRoute = Pick<GateConfig, 'upstream' | 'forge' | 'pullTemplate' | 'pullFault'>;

export function kindOfHost(host: string): ForgePlace['kind'] | undefined {
  if (/^github\.|\.ghe\.com$/.test(host)) return 'github';
  return /^codeberg\.org$|(^|\.)(gitea|forgejo)\./.test(host) ? 'gitea' : undefined;
}

/** `git` runs at the top of the checkout. Without `target`, the branch that is checked out is meant. */
export async function pullRouteOf(git: Git, config: Config, project: Project, target?: string): Promise<PullRoute> {
  const { forge, merge } = config;
  if (merge.via !== 'pr' && !forge) return {};
  if (!existsSync(join(git.cwd, '.git'))) return { pullFault: `${git.cwd} is not in a git repository` };
  const head = await addressOf(git, merge.remote);
  const name = merge.upstream ?? (await likelyUpstream(git, merge.remote, head, target));
  for (const remote of new Set([merge.remote, name]))
    if ((await remoteUrl(git, remote)) === null)
      return { pullFault: `the repository has no remote "${remote}"; add it, or name another under [merge]` };
  const upstream = name === merge.remote ? undefined : name;
  if (!forge) return { upstream };

  const base = upstream ? await addressOf(git, upstream) : head;
  if (!base || !head || !(forge.url ?? base.host))
    return { upstream, pullFault: `the remote "${name}" is no repository on a forge` };
  const url = (forge.url ?? base.site).replace(/\/+$/, '');
  const known = kindOfHost(new URL(url).hostname);
  const kind = forge.kind ?? known;
  // A table in the user's own settings must not send its token to the server of every repository.
  if (!forge.url && kind !== (known ?? kind))
    return { upstream, pullFault: `kind under [forge] is "${kind}", and ${url} is not; set url there` };
  if (!kind) return { upstream, pullFault: `heeler cannot tell what ${url} is; set kind under [forge]` };
  if (kind === 'gitea' && !forge.token_env)
    return { upstream, pullFault: 'Gitea needs a token; name its variable with token_env under [forge]' };
  const [template] = [...project.files.keys()].filter((file) => PULL_TEMPLATE.test(file)).sort();
  const text = (template ? project.read(template) : '').replace(/^\uFEFF|\r/g, '');
  return {
    upstream,
    forge: { kind, url, repo: base.repo, headRepo: head.repo, tokenEnv: forge.token_env },
    pullTemplate: clip(text.replace(/^---\n[\s\S]*?\n---\n/, ''), LONGEST_TEMPLATE).trim() || undefined,
  };
}

/** As `gh` chooses, and then the remote that the target follows. A fork lies on the same server as its original. */
async function likelyUpstream(git: Git, remote: string, head: Address | null, target?: string): Promise<string> {
  const words = async (...args: string[]): Promise<string> => (await git.attempt(args)).stdout.toString().trim();
  const branch = target ?? (await words('branch', '--show-current'));
  const chosen = /^remote\.(.*)\.gh-resolved base$/m.exec(await words('config', '--get-regexp', 'gh-resolved$'))?.[1];
  for (const name of [chosen, 'upstream', await words('config', '--get', `branch.${branch}.remote`)]) {
    if (name === remote) break;
    if (name && head && (await addressOf(git, name))?.host === head.host) return name;
  }
  return remote;
}
