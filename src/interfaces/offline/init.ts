import { existsSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { stringify } from 'smol-toml';
import { Refusal } from '../../core/errors.ts';
import { standIn } from '../../execution/agents/resolve.ts';
import { type Findings, findInProject, foldersWith } from '../../platform/config/findings.ts';
import { kindOfHost } from '../../platform/config/forge.ts';
import { loadConfig, repoConfigFile } from '../../platform/config/load.ts';
import { projectInCheckout } from '../../platform/config/project.ts';
import { type Address, addressOf } from '../../platform/git/address.ts';
import { Git } from '../../platform/git/git.ts';
import { prefixesOf } from '../../platform/git/paths.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import type { Environment, Home } from '../../platform/system/home.ts';

export interface Initialised extends Pick<Findings, 'setup' | 'checks'> {
  file: string;
  /** The agent that it chose, if the default one is not installed and another is. */
  agent: string | null;
}

export async function init(home: Home, cwd: string, env: Environment): Promise<Initialised> {
  const root = checkoutRoot(cwd);
  const file = repoConfigFile(root);
  if (existsSync(file)) throw new Refusal(`${file} exists already, and was left as it is`);
  const git = new Git(root, env);
  const project = await projectInCheckout(git, prefixesOf(relative(root, cwd)));
  const configured = foldersWith(project, new Set(['heeler.toml'])).filter((dir) => dir !== '.');
  const { setup, checks } = findInProject(project, configured, true);
  const agent = standIn(loadConfig(home, null), env, [root, home.root]);
  writeFileSync(
    file,
    template({ agent, setup, checks }) + forgeTable(await addressOf(git, 'origin').catch(() => null)),
    { flag: 'wx' },
  );
  return { file, agent, setup, checks };
}

function template({ agent, setup, checks }: Omit<Initialised, 'file'>): string {
  const checkTables = checks.map((check) => `[[gate.checks]]\n${stringify(check).trim()}`).join('\n\n');
  return `# heeler's settings for this repository. \`heeler doctor\` checks them.

# The agent that does the work: "claude", "codex", "gemini", or one of your own.
${agent === null ? '# agent = "claude"' : stringify({ agent }).trim()}

# Makes a fresh clone ready for the agent and the checks.
${setup === null ? '# setup = "npm ci"' : stringify({ setup }).trim()}

# Ignored files that a worktree needs. They are never committed.
# copy = [".env"]

# A task escalates when its agents have run this long, or cost this much (if they report a cost).
# timeout = "4h"
# budget_usd = 10

# "workspace": any shell command, inside heeler's sandbox. Where that is not available, the agent's own limits apply.
# "shell": any shell command, with no sandbox. "full": no permission checks at all.
# permissions = "workspace"

[gate]
# A task escalates when its checks have failed this many times.
# max_failures = 3
# A change to one of these paths fails the gate.
# protect = ["tests/golden/**"]

# heeler runs every check itself, on the commit that it reports. With none, results are UNCHECKED.
# A check may have a dir to run in, and paths outside which it is skipped. \`heeler doctor --gate\` tries them.
${checkTables || '# [[gate.checks]]\n# name = "test"\n# run = "npm test"'}
`;
}

/** A server of no known name may be a Gitea, unless its name says that it is another kind. */
function forgeTable(remote: Address | null): string {
  if (!remote?.host || /gitlab|bitbucket|azure|visualstudio|googlesource|sr\.ht/.test(remote.host)) return '';
  const kind = kindOfHost(remote.host);
  const access = kind === 'github' ? '' : `# kind = "gitea"\n# url = "${remote.site}"\n# token_env = "FORGE_TOKEN"\n`;
  return `
# With this table, --merge opens a pull request, and heeler answers its CI and reviews until it is merged.
# [forge]
${access}# merge = false
# trusted = []
`;
}
