// Sandcastle is a library, so its users write the loop. This one sets up, checks and merges each task, with no sandbox.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import pLimit from 'p-limit';

const ATTEMPTS = 3;
/** Work that changes one of these needs the set-up again. */
const MANIFEST = /(package\.json|lock\.(json|yaml)|\.lock|pyproject\.toml)$/m;
const [modules, file] = process.argv.slice(2);
const { createSandbox, claudeCode } = await import(`${modules}/@ai-hero/sandcastle/dist/index.js`);
const { noSandbox } = await import(`${modules}/@ai-hero/sandcastle/dist/sandboxes/no-sandbox.js`);
const { tasks, setup, checks, atOnce } = JSON.parse(readFileSync(file, 'utf8'));

const [inSlot, inTurn] = [pLimit(atOnce), pLimit(1)];
const agent = claudeCode('stand-in', { captureSessions: false });
const hooks = setup ? { sandbox: { onSandboxReady: [{ command: setup, timeoutMs: 600_000 }] } } : {};
const git = (...args) => promisify(execFile)('git', args);

async function passes(sandbox) {
  const { stdout: changed } = await sandbox.exec('git diff --name-only main...HEAD');
  if (setup && MANIFEST.test(changed) && (await sandbox.exec(setup)).exitCode !== 0) return false;
  for (const check of checks) if ((await sandbox.exec(`export CI=true; ${check}`)).exitCode !== 0) return false;
  return true;
}

function merges(branch) {
  return git('merge', '--no-edit', branch).then(
    () => true,
    () => git('merge', '--abort').then(() => false),
  );
}

async function work({ id, prompt }) {
  const branch = `night/${id}`;
  const sandbox = await createSandbox({ branch, sandbox: noSandbox(), hooks });
  try {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const hasFinished = await sandbox.run({ agent, prompt }).catch(console.error);
      if (!hasFinished || !(await passes(sandbox))) continue;
      if (await inTurn(() => merges(branch))) return true;
      // The next attempt finds the conflict in its files.
      await sandbox.exec('git merge --no-edit main');
    }
    return false;
  } finally {
    await sandbox.close();
  }
}

// A run that was killed has left its worktrees. Their commits stay on their branches.
const { stdout: worktrees } = await git('worktree', 'list', '--porcelain');
for (const dir of worktrees.match(/(?<=^worktree ).*/gm).slice(1))
  await git('worktree', 'remove', '--force', dir).catch(console.error);

const landed = new Map();
for (const task of tasks) {
  const land = async () => {
    // An earlier run of this script may have merged it.
    if (existsSync(`night/${task.id}.txt`)) return true;
    const earlier = await Promise.all(task.after.map((id) => landed.get(id)));
    return earlier.every(Boolean) && inSlot(() => work(task));
  };
  landed.set(task.id, land().catch(console.error));
}
await Promise.all(landed.values());
