import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import type { HookPayload } from '../../contract/hook.ts';
import { FOR_ORCHESTRATOR } from '../../execution/sessions/bootstrap-prompt.ts';
import { isFromPerson, namedTeam } from '../../execution/sessions/payload.ts';
import { wakeIdIn } from '../../execution/sessions/wakes.ts';
import { isOrchestratorTeam } from '../../platform/config/bots.ts';
import { expandTilde } from '../../platform/system/home.ts';
import type { Call } from './call.ts';
import type { Uses } from './services.ts';

/** Whether the prompt is one with which heeler wakes an orchestrator. */
export function isWake(payload: HookPayload): boolean {
  return (
    isFromPerson(payload) && (wakeIdIn(payload.prompt) !== null || String(payload.prompt).includes(FOR_ORCHESTRATOR))
  );
}

/** Whether its variables, its directory or its team say that a session is an orchestrator. */
export function isNamedOrchestrator(
  { home, settings }: Uses<'home' | 'settings'>,
  { env }: Call,
  cwd: string,
): boolean {
  const config = settings.current(null);
  const dir = config.orchestrator && resolve(home.root, expandTilde(config.orchestrator.dir));
  const team = namedTeam(cwd, env);
  return (
    env.HEELER_ROLE === 'orchestrator' ||
    (dir !== undefined && existsSync(dir) && realpathSync(dir) === cwd) ||
    (team !== undefined && isOrchestratorTeam(config, team))
  );
}
