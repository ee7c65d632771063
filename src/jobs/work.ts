import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { resolveAgent } from '../agents/resolve.ts';
import { reportTemplate, teamInstructions } from '../config/texts.ts';
import type { AgentResult } from '../core/jobs.ts';
import type { Attempt, Origin, Work } from '../core/task/task.ts';
import { reviewerBrief, workerBrief } from '../core/text/brief.ts';
import { patch } from '../git/changes.ts';
import { bulletin } from '../store/bulletin.ts';
import { promptOf } from '../store/tasks.ts';
import { digest } from '../system/files.ts';
import { PRIVATE_DIRECTORY } from '../system/home.ts';
import { MASKED } from '../system/secrets.ts';
import { type Assignment, runAgent } from './agent.ts';
import type { TaskLine } from './liaison.ts';
import type { Scope } from './scope.ts';

/** The vault lets go of a prompt when its task is done, and the database has only the masked one. */
const SECRET_GONE = `${MASKED} stands for a secret that heeler no longer has. If you need it, ask with \`heeler blocked\`.`;

async function promptText({ task, resources }: Scope): Promise<string> {
  const prompt = resources.vault.prompt(task.id) ?? (await promptOf(resources.database, task.id));
  return digest(prompt) === task.spec.promptHash || !prompt.includes(MASKED) ? prompt : `${prompt}\n\n${SECRET_GONE}`;
}

export async function work(scope: Scope, line: TaskLine): Promise<AgentResult> {
  const { task, config, resources } = scope;
  const { repo, team, sharedDir } = task.spec;
  const assignment: Assignment = {
    workspace: task.worktree ?? (sharedDir as string),
    async prompt({ adapter }) {
      // The other agents get the template with the house rules.
      const template = adapter.structured ? null : reportTemplate(resources.home, repo, config);
      const instructions = teamInstructions(resources.home, repo, config, team);
      const brief = workerBrief(task, await promptText(scope), instructions, template);
      if (config.files) bulletin.emit('dispatched', task, scope.mask(brief));
      return brief;
    },
  };
  const agent = resolveAgent(config, (task.attempts.at(-1) as Attempt).agent, scope.callerEnv);
  if (!agent.adapter.scheduled) return runAgent(scope, line, assignment);
  return (await import('./scheduled/run.ts')).runScheduled(scope, line, agent, assignment);
}

/** The reviewer gets a copy of the work, so that nothing it does can reach the result. */
export async function review(scope: Scope, line: TaskLine): Promise<AgentResult> {
  const { task } = scope;
  const { commit, snapshot: tree, files } = task.work as Work;
  const brief = async (diff: string): Promise<string> => reviewerBrief(task, await promptText(scope), diff);
  if (task.spec.gitDir === null) {
    const workspace = join(scope.dir, 'changed-files');
    await scope.once('copy', async () => {
      await mkdir(workspace, PRIVATE_DIRECTORY);
      for (const file of files) await cp(join(task.spec.checkout, file), join(workspace, file), { recursive: true });
    });
    return runAgent(scope, line, {
      workspace,
      prompt: () => brief(`There is no diff outside git. These files changed:\n${files.join('\n')}`),
    });
  }

  const worktree = scope.worktree(`${scope.id}+review`);
  const { base } = task.origin as Origin;
  try {
    await scope.once('worktree', async () => {
      const head =
        commit ?? (await (await worktree.repository.asCommitter()).run(['commit-tree', '-m', 'For review', tree]));
      await worktree.create(['--detach', head]);
    });
    const prompt = async (): Promise<string> =>
      brief(await patch(worktree.repository, commit ? [`${base}...${commit}`] : [base, tree]));
    return await runAgent(scope, line, { workspace: worktree.dir, prompt });
  } finally {
    await worktree.remove();
  }
}
