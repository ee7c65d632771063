import type { Task } from '../../core/task/task.ts';
import type { Config } from '../../platform/config/schema.ts';
import type { Tables } from '../../platform/store/tables.ts';
import type { Vault } from '../../platform/store/vault.ts';
import { type Call, maskOf, taskEnvironment } from './call.ts';
import type { Draft, Source } from './draft.ts';
import type { Environments, Uses } from './services.ts';

// How a new task gets in, whether it comes from `add`, a hook or a marker file.

/** Held while an environment is in the vault for a task that the database does not show as live yet. */
export const VAULT_LOCK = 'vault';

export function sourceOf(services: Environments, call: Call, repo: string, config: Config): Source {
  const [env, mask] = [taskEnvironment(services, call), maskOf(services, call)];
  return { home: services.home, repo, config, env, mask, key: call.key, owners: [] };
}

/** Call it under `VAULT_LOCK`. */
export async function admit(
  { vault, engine, store }: Uses<'engine' | 'store' | 'vault'>,
  { env }: Source,
  drafts: Draft[],
): Promise<Task[]> {
  if (drafts.length === 0) return [];
  const ids = drafts.map(({ task }) => task.id);
  try {
    vault.keepEnvironment(ids, env);
    keepSecretPrompts(vault, drafts);
    return (await engine.submit({ type: 'add', tasks: drafts.map(({ task }) => task) }, promptRows(drafts))).tasks;
  } catch (error) {
    // A remote database may have stored what it could not confirm. If not, `gc` clears the vault.
    if (!store.isRemote) for (const id of ids) vault.forget(id);
    throw error;
  }
}

export function keepSecretPrompts(vault: Vault, drafts: Draft[]): void {
  for (const { task, entry, maskedPrompt } of drafts)
    if (maskedPrompt !== entry.prompt) vault.keepPrompt(task.id, entry.prompt);
}

export function promptRows(drafts: Draft[]): Tables['prompts'][] {
  return drafts.map(({ task, maskedPrompt }) => ({ task_id: task.id, text: maskedPrompt }));
}
