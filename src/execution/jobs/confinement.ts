import { attemptId } from '../../core/ids.ts';
import { attemptNumber } from '../../core/task/task.ts';
import { ghFolders, withoutGhLogin } from '../../platform/config/forge-token.ts';
import type { Environment } from '../../platform/system/home.ts';
import type { Launch } from '../runs/keeper.ts';
import { Access, foldersOf, type RunRequest } from '../sandbox/access.ts';
import type { Tools } from '../sandbox/bubblewrap.ts';
import { confine } from '../sandbox/confine.ts';
import { realPath } from '../sandbox/paths.ts';
import { trySandbox } from '../sandbox/trial.ts';
import { isolated } from '../workspace/environment/isolate.ts';
import type { JobContext } from './context.ts';

/** What a run of the job's task may write and read. */
export function accessOf(context: JobContext, run: Pick<RunRequest, 'runDir' | 'workspace' | 'env' | 'agent'>): Access {
  const { spec } = context.task;
  const isShared = run.workspace === spec.sharedDir;
  const logins = context.hasForge ? [context.callerEnv, process.env].flatMap(ghFolders) : [];
  return new Access({ home: context.resources.home, config: context.config, place: spec, isShared, logins, ...run });
}

/** The environment of a run of the job's task in that directory. */
export function environmentIn(context: JobContext, workspace: string, given: Environment): Environment {
  const [{ spec, gate }, { home }] = [context.task, context.resources];
  const env = context.hasForge ? withoutGhLogin(home, given, gate.forge?.url) : given;
  if (workspace === spec.sharedDir) return env;
  const checkouts = foldersOf({ ...spec, repo: spec.checkout }, home).filter(
    (dir) => dir !== realPath(`${spec.gitDir}`),
  );
  return isolated(env, { home, workspace, checkouts, tools: gate.tools });
}

/** Null if the task's runs are not to be confined, or cannot be on this machine. */
export async function sandboxTools({ config, callerEnv }: JobContext): Promise<Tools | null> {
  return config.confine ? ((await trySandbox(callerEnv)).tools ?? null) : null;
}

export async function confined(
  { task }: JobContext,
  tools: Tools | null,
  access: Access,
  launch: Launch,
): Promise<Launch> {
  return tools ? confine(launch, tools, access, attemptId(task.id, attemptNumber(task))) : launch;
}
