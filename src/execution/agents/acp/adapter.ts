import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeJson } from '../../../platform/system/files.ts';
import type { Adapter, LaunchRequest } from '../adapter.ts';
import { rulesThenPrompt } from '../command-line.ts';
import { AcpReader } from './events.ts';
import { type Traits, traitsOf } from './programs.ts';
import type { Plan } from './protocol.ts';

const LONGEST_HANDSHAKE_MS = 120_000;

/** Any program that speaks the Agent Client Protocol. */
export function acpAdapter(command: string[]): Adapter {
  const { variables, ...traits } = traitsOf(command);
  return {
    program: null,
    driver: 'process',
    structured: true,
    meters: 'tokens',
    mayReportCostLate: true,
    listens: 'between_turns',
    stallAfter: 30 * 60_000,
    reader: () => new AcpReader(),
    commandLine: (request) => commandLine(request, variables),
    input: rulesThenPrompt,
    payer: () => null,
    advice: async (_, permissions) =>
      permissions === 'workspace'
        ? 'it is not confined here, so heeler can limit only what it asks permission for'
        : null,
    ...traits,
  };
}

async function commandLine(request: LaunchRequest, variables: Traits['variables']): Promise<string[]> {
  const { command, workspace, mailbox, model, resume, permissions, writable, allowed } = request;
  const plan: Plan = {
    ...{ command, workspace, mailbox, model, resume, permissions, writable, allowed },
    variables: variables?.(permissions) ?? {},
    // Before the watchdog acts, which would take the silence for a stall and try again.
    handshakeMs: Math.min(request.grace * 0.8, LONGEST_HANDSHAKE_MS),
  };
  const file = join(request.runDir, 'plan.json');
  writeJson(file, plan);
  // Only a build knows where it is installed.
  const { bridgeFile } = await import('../../../platform/system/installation.ts');
  // An upgrade may have removed the Node that runs the daemon.
  const node = existsSync(process.execPath) ? process.execPath : 'node';
  return [node, bridgeFile, file];
}
