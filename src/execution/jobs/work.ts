import type { AgentResult } from '../../core/jobs.ts';
import type { Lease } from '../../core/pool/state.ts';
import { latestAttempt } from '../../core/task/task.ts';
import { reviewerBrief, workerBrief } from '../../core/text/brief.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { accountOf } from '../../platform/config/team-report.ts';
import { reportTemplate, teamInstructions } from '../../platform/config/texts.ts';
import { promptOf } from '../../platform/store/tasks.ts';
import { digest } from '../../platform/system/files.ts';
import { MASKED } from '../../platform/system/secrets.ts';
import type { Agent } from '../agents/resolve.ts';
import { resolveAgent } from '../agents/resolve.ts';
import type { Drivers, TaskLine } from '../drivers/driver.ts';
import { pooledBytes } from '../workspace/worktree/pool.ts';
import type { JobContext } from './context.ts';
import { lineWithWrittenMessages, withWrittenMessages } from './messages.ts';
import { workspaceOf } from './workspace.ts';

/** The vault lets go of a prompt when its task is done, and the database has only the masked one. */
const SECRET_GONE = `${MASKED} stands for a secret that heeler no longer has. If you need it, ask with \`heeler blocked\`.`;

async function promptText({ task, resources }: JobContext): Promise<string> {
  const prompt = resources.vault.prompt(task.id) ?? (await promptOf(resources.database, task.id));
  return digest(prompt) === task.spec.promptHash || !prompt.includes(MASKED) ? prompt : `${prompt}\n\n${SECRET_GONE}`;
}

export function work(context: JobContext, line: TaskLine, drivers: Drivers): Promise<AgentResult> {
  const { task, config, resources } = context;
  const { repo, team, attached } = task.spec;
  const agent = agentOf(context);
  const prompt = async (): Promise<string> => {
    // The other agents get the template with the house rules.
    const template = agent.adapter.structured ? null : reportTemplate(resources.home, repo, config);
    const instructions = teamInstructions(resources.home, repo, config, team);
    const text = await promptText(context);
    resources.bulletin.emit('dispatched', task, () => context.mask(workerBrief(task, text, instructions, template)));
    return workerBrief(withWrittenMessages(resources.vault, task), text, instructions, template);
  };
  const driver = drivers[attached ? 'attached' : agent.adapter.driver];
  return driver(context, lineWithWrittenMessages(resources.vault, line), {
    agent,
    workspace: workspaceOf(context).dir,
    prompt,
  });
}

export async function review(
  context: JobContext,
  lease: Lease | null,
  line: TaskLine,
  drivers: Drivers,
): Promise<AgentResult> {
  const agent = agentOf(context);
  const summary = context.mask(accountOf(Layout.of(context.resources.home, context.config), context.task));
  const result = await workspaceOf(context).withCopy(lease, ({ dir, describeChanges }) =>
    drivers[agent.adapter.driver](context, line, {
      agent,
      workspace: dir,
      prompt: async () =>
        reviewerBrief({ ...context.task, summary }, await promptText(context), await describeChanges()),
    }),
  );
  return { ...result, pooledBytes: pooledBytes(context.resources.home, lease) };
}

function agentOf({ config, task, callerEnv }: JobContext): Agent {
  return resolveAgent(config, latestAttempt(task).agent, callerEnv);
}
