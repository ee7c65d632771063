import { bookkeepingTest } from '../../platform/config/marker-layout.ts';
import { openWorkspace } from '../workspace/open.ts';
import type { JobContext, Workspace } from '../workspace/workspace.ts';
import { runCommand } from './command.ts';
import type { Scope } from './context.ts';

export function workspaceOf(scope: Scope): Workspace {
  return openWorkspace(contextOf(scope));
}

export function contextOf(scope: Scope): JobContext {
  const { id, dir, task, callerEnv, resources } = scope;
  const { setup, sealedSetup, setupTimeout } = task.gate;
  let isBookkeeping: JobContext['isBookkeeping'] | undefined;
  return {
    home: resources.home,
    task,
    id,
    dir,
    callerEnv,
    once: (name, step) => scope.once(name, step),
    runSetup: (step, cwd) =>
      runCommand(scope, step, { name: 'setup', run: `${setup}`, sealed: sealedSetup, timeout: setupTimeout }, cwd),
    report({ kept, dropped }) {
      const masked = kept.map(({ what, place }) => ({ what: scope.mask(what), place }));
      const leftovers = { kept: masked, dropped: dropped.map(scope.mask) };
      return resources.submit({ type: 'leftovers', task: task.id, leftovers });
    },
    secrets: () => scope.secrets(),
    isBookkeeping(path) {
      isBookkeeping ??= bookkeepingTest(resources.home, scope.config);
      return isBookkeeping(path);
    },
    editedByOthers: () => resources.audit.editedOnlyByOthers(task),
  };
}
