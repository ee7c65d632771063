import type { ForgePlace } from '../../core/forge/pull.ts';
import { Api, type ApiOptions } from './api.ts';
import type { Forge } from './forge.ts';
import { Gitea } from './kinds/gitea.ts';
import { GITHUB_HEADERS, GitHub, githubApis } from './kinds/github.ts';

/** `gh` is a process, so it is asked again only after a refusal, and not more often than this. */
const GH_AGAIN_MS = 5_000;

export interface Connection {
  api: Api;
  forge: Forge;
}

export function connect(
  place: ForgePlace,
  readToken: () => Promise<string>,
  options: Pick<ApiOptions, 'timeoutMs' | 'sendChange'> = {},
): Connection {
  const { kind, url, repo, tokenEnv } = place;
  const common = {
    name: `${url}/${repo}`,
    token: tokenEnv ? readToken : remembering(readToken),
    advice: tokenEnv
      ? `Put a new ${tokenEnv} in env_file, or set it and run \`heeler down\` and \`heeler up\`.`
      : 'Run `gh auth login`.',
    ...options,
  };
  if (kind === 'gitea') {
    const api = new Api({ ...common, root: `${url}/api/v1` });
    return { api, forge: new Gitea(api, place) };
  }
  const api = new Api({ ...common, root: githubApis(url).rest, headers: GITHUB_HEADERS });
  return { api, forge: new GitHub(api, place) };
}

function remembering(readToken: () => Promise<string>): (isRenewed: boolean) => Promise<string> {
  let last: { token: Promise<string>; at: number; hasFailed?: true } | undefined;
  return (isRenewed) => {
    if (!last || ((isRenewed || last.hasFailed) && Date.now() - last.at > GH_AGAIN_MS)) {
      const asked: NonNullable<typeof last> = { token: readToken(), at: Date.now() };
      asked.token.catch(() => Object.assign(asked, { hasFailed: true }));
      last = asked;
    }
    return last.token;
  };
}
