import type { AgentResult } from '../../core/jobs.ts';
import { latestAttempt } from '../../core/task/task.ts';
import { reviewerBrief, workerBrief } from '../../core/text/brief.ts';
import { reportTemplate, teamInstructions } from '../../platform/config/texts.ts';
import { promptOf } from '../../platform/store/tasks.ts';
import { digest } from '../../platform/system/files.ts';
import { MASKED } from '../../platform/system/secrets.ts';
import { resolveAgent } from '../agents/resolve.ts';
import { type Assignment, runAgent } from '../drivers/process/driver.ts';
import type { TaskLine } from '../drivers/progress-reporter.ts';
import type { JobContext } from './context.ts';
import { workspaceOf } from './workspace.ts';

/** The vault lets go of a prompt when its task is done, and the database has only the masked one. */
const SECRET_GONE = `${MASKED} stands for a secret that heeler no longer has. If you need it, ask with \`heeler blocked\`.`;

async function promptText({ task, resources }: JobContext): Promise<string> {
  const prompt = resources.vault.prompt(task.id) ?? (await promptOf(resources.database, task.id));
  return digest(prompt) === task.spec.promptHash || !prompt.includes(MASKED) ? prompt : `${prompt}\n\n${SECRET_GONE}`;
}

export async function work(context: JobContext, line: TaskLine): Promise<AgentResult> {
  const { task, config, resources } = context;
  const { repo, team } = task.spec;
  const assignment: Assignment = {
    workspace: workspaceOf(context).dir,
    async prompt({ adapter }) {
      // The other agents get the template with the house rules.
      const template = adapter.structured ? null : reportTemplate(resources.home, repo, config);
      const instructions = teamInstructions(resources.home, repo, config, team);
      const brief = workerBrief(task, await promptText(context), instructions, template);
      if (config.files) resources.bulletin.emit('dispatched', task, context.mask(brief));
      return brief;
    },
  };
  const agent = resolveAgent(config, latestAttempt(task).agent, context.callerEnv);
  if (!agent.adapter.scheduled) return runAgent(context, line, assignment);
  return (await import('../../integrations/cokacdir/driver.ts')).runScheduled(context, line, agent, assignment);
}

export function review(context: JobContext, line: TaskLine): Promise<AgentResult> {
  return workspaceOf(context).withCopy(({ dir, describeChanges }) =>
    runAgent(context, line, {
      workspace: dir,
      prompt: async () => reviewerBrief(context.task, await promptText(context), await describeChanges()),
    }),
  );
}
