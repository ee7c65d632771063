import { bookkeepingTest } from '../../platform/config/marker-layout.ts';
import { hasNeighbours } from '../workspace/modes/neighbours.ts';
import { openWorkspace } from '../workspace/open.ts';
import type { Workspace, WorkspaceContext } from '../workspace/workspace.ts';
import { runSetup } from './command.ts';
import type { JobContext } from './context.ts';

export function workspaceOf(context: JobContext): Workspace {
  return openWorkspace(workspaceContextOf(context));
}

export function workspaceContextOf(context: JobContext): WorkspaceContext {
  const { id, dir, task, callerEnv, abort, resources } = context;
  let isBookkeeping: WorkspaceContext['isBookkeeping'] | undefined;
  return {
    home: resources.home,
    task,
    id,
    dir,
    callerEnv,
    abort,
    once: (name, step) => context.once(name, step),
    runSetup: (step, cwd, hasPackages) => runSetup(context, step, cwd, hasPackages),
    report({ kept, dropped }) {
      const masked = kept.map(({ what, place }) => ({ what: context.mask(what), place }));
      const leftovers = { kept: masked, dropped: dropped.map(context.mask) };
      return resources.submit({ type: 'leftovers', task: task.id, leftovers });
    },
    secrets: () => context.secrets(),
    isBookkeeping(path) {
      isBookkeeping ??= bookkeepingTest(resources.home, context.config);
      return isBookkeeping(path);
    },
    editedByOthers: () => resources.audit.editedOnlyByOthers(task),
    hasNeighbours: (place) => hasNeighbours(resources.database, task, place),
  };
}
