import { resolve } from 'node:path';
import type { Git } from './git.ts';

/** A repository on a server, as a remote's URL names it. */
export interface Address {
  /** In lower case. Empty for a path on this machine. */
  host: string;
  /** The server's pages, with any folder that they lie in. */
  site: string;
  /** As `owner/name`. */
  repo: string;
}

/** Null if the repository has no such remote. */
export async function remoteUrl(git: Git, remote: string, checkout = git.cwd): Promise<string | null> {
  const { exit, stdout } = await git.attempt(['config', '--get', `remote.${remote}.url`]);
  return exit === 0 ? shareable(stdout.toString().trim(), checkout) : null;
}

/** Removes credentials from a URL, since each host uses its own, and makes a path absolute. */
function shareable(url: string, checkout: string): string {
  if (!/^[^/]+:/.test(url)) return resolve(checkout, url);
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^(\w+:\/\/[^/:@]*):[^/]*@/, '$1@');
}

export function parseAddress(url: string): Address | null {
  const [, scheme = '', server = '', port = '', path = url] =
    /^(\w+):\/\/(?:[^/]*@)?(\[[^\]]*\]|[^/:]*)(:\d+)?(\/.*)$/.exec(url) ??
    /^()(?:[^/:]*@)?([^/:]+)():(.*)$/.exec(url) ??
    [];
  const [, folder, repo] = /^(?:\/?(.*)\/|\/?)([^/]+\/[^/]+?)(?:\.git)?\/*$/.exec(path.replace(/\/+$/, '')) ?? [];
  if (!repo) return null;
  // People give GitHub a second name in their SSH settings for each further account.
  const host = server.toLowerCase().replace(/^(ssh\.|www\.)?github\.com([-_].*)?$/, 'github.com');
  const isWeb = /^https?$/i.test(scheme);
  const site = isWeb ? `${scheme.toLowerCase()}://${host}${port}${folder ? `/${folder}` : ''}` : `https://${host}`;
  return { host, site, repo };
}

export async function addressOf(git: Git, remote: string): Promise<Address | null> {
  const url = await remoteUrl(git, remote);
  const written = url === null ? null : parseAddress(url);
  if (url === null || written?.host.includes('.')) return written;
  // It may be short for another, by `insteadOf`.
  const whole = await git.run(['ls-remote', '--get-url', '--', remote]);
  return parseAddress(shareable(whole, git.cwd));
}
