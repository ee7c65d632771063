import type { GateConfig } from '../../core/task/checks.ts';
import { oneLine } from '../../core/text/format.ts';
import { forgeToken } from '../../platform/config/forge-token.ts';
import type { Config } from '../../platform/config/schema.ts';
import type { Git } from '../../platform/git/git.ts';
import { branchRef } from '../../platform/git/git.ts';
import type { Home } from '../../platform/system/home.ts';
import { findProgram } from '../../platform/system/programs.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import { connect } from './connect.ts';
import { gitAccess } from './git-access.ts';

const TIMEOUT_MS = 15_000;

type Verdict = ['ok' | 'warn' | 'fail', string];

/** For `doctor`: whether a pull request could be opened and seen through. It changes nothing. */
export async function examinePulls(home: Home, config: Config, gate: GateConfig, git: Git): Promise<Verdict> {
  const { forge: place, pullFault, remote, upstream = remote } = gate;
  if (pullFault) return ['fail', pullFault];
  if (!place) {
    const tip = await remoteTip(git, upstream);
    if (!findProgram('gh', git.env, [])) return ['fail', 'gh is not installed, and there is no [forge] table'];
    return tip.fault ? ['warn', tip.fault] : ['ok', `gh opens them on ${upstream}; [forge] would see them through`];
  }

  const { api, forge } = connect(place, () => forgeToken(home, config, place), { timeoutMs: TIMEOUT_MS });
  const [login, rights] = [await forge.login(), await forge.rights()];
  const who = `${place.url}/${place.repo} (${place.kind}), as ${login}`;
  if (!rights.canPush) return ['fail', `${who}, who cannot push to ${place.headRepo}`];
  if (config.forge?.merge && !rights.canMerge) return ['fail', `${who}, who cannot merge there, though merge = true`];

  const withToken = git.with(gitAccess(place, await api.token(), git.env), {});
  const { commit, fault } = await remoteTip(withToken, upstream);
  if (commit) {
    const push = await withToken.attempt([
      'push',
      '--dry-run',
      '--quiet',
      '--',
      remote,
      `HEAD:${branchRef('heeler/doctor')}`,
    ]);
    if (push.exit !== 0) return ['fail', `git cannot push to ${remote}: ${maskShapes(oneLine(push.stderr, 300))}`];
    // Each throws if the token may not read that.
    await Promise.all([
      forge.checks(commit),
      forge.proposalsFrom('heeler/doctor'),
      forge.labelled(`${config.forge?.label}`),
    ]);
  }
  const blind = `${login} is not told who can write there, so only those in trusted are heard; list your reviewers there`;
  const doubt = fault ?? (!rights.seesWriters && blind);
  return doubt ? ['warn', `${who}; ${doubt}`] : ['ok', who];
}

/** Of the branch that is checked out, or else of the remote's default branch. */
async function remoteTip(git: Git, remote: string): Promise<{ commit?: string; fault?: string }> {
  const branch = await git.run(['branch', '--show-current']);
  const { exit, stdout, stderr } = await git.attempt(['ls-remote', '--', remote, branchRef(branch), 'HEAD']);
  if (exit !== 0) throw new Error(`git cannot reach ${remote}: ${maskShapes(oneLine(stderr, 300))}`);
  const commit = /^\w+/.exec(stdout.toString())?.[0];
  const isThere = branch === '' || stdout.includes(`\t${branchRef(branch)}\n`);
  return {
    commit,
    fault: isThere ? undefined : `${remote} has no branch ${branch}, which a task here would start from`,
  };
}
