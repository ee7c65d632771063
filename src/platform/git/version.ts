import { BadInput } from '../../core/errors.ts';
import type { Git } from './git.ts';

/** The first that can merge without a checkout. */
const LEAST = { major: 2, minor: 38 };

/** Returns what `git --version` says, and refuses a git that is too old. */
export async function checkGitVersion(git: Git): Promise<string> {
  const said = await git.run(['--version']);
  const [major = 0, minor = 0] = said.match(/\d+/g)?.map(Number) ?? [];
  if (major > LEAST.major || (major === LEAST.major && minor >= LEAST.minor)) return said;
  throw new BadInput(`heeler needs git ${LEAST.major}.${LEAST.minor} or later, and this is ${said}`);
}
