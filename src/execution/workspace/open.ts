import { IsolatedWorkspace } from './modes/isolated.ts';
import { PlainWorkspace } from './modes/plain.ts';
import { SharedWorkspace } from './modes/shared.ts';
import type { Workspace, WorkspaceContext } from './workspace.ts';

/** The one place where a task's mode chooses its workspace. */
export function openWorkspace(context: WorkspaceContext): Workspace {
  const { gitDir, sharedDir } = context.task.spec;
  if (sharedDir === null) return new IsolatedWorkspace(context);
  return gitDir === null ? new PlainWorkspace(context, sharedDir) : new SharedWorkspace(context, sharedDir);
}
