import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { findWeakening } from '../src/execution/gate/inspect.ts';
import { listChanges } from '../src/platform/git/changes.ts';
import { Git } from '../src/platform/git/git.ts';

// Replays the latest commits of each named repository through the detector of weakened checks.

const CHECKS = ['npm test', 'make test'].map((run) => ({ name: run, run, timeout: 0, goal: false }));

const { values, positionals } = parseArgs({
  options: { commits: { type: 'string', default: '100' }, skip: { type: 'string', default: '0' } },
  allowPositionals: true,
});
for (const repository of positionals) {
  const git = new Git(resolve(repository), process.env);
  const commits = (
    await git.run([
      'rev-list',
      '--min-parents=1',
      '--max-parents=1',
      `--max-count=${values.commits}`,
      `--skip=${values.skip}`,
      'HEAD',
    ])
  ).split('\n');
  let flagged = 0;
  for (const commit of commits) {
    const signs = await findWeakening(git, commit, await listChanges(git, [`${commit}^`, commit]), CHECKS);
    if (signs.length === 0) continue;
    flagged += 1;
    console.log(
      `  ${await git.run(['log', '-1', '--format=%h %<(60,trunc)%s', commit])} ${signs.slice(0, 2).join('; ')}`,
    );
  }
  console.log(`${repository} from ${commits[0].slice(0, 9)}: ${flagged} of ${commits.length} commits flagged`);
}
