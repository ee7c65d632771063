import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as z from 'zod/mini';
import { Home } from '../../platform/system/home.ts';
import { version } from '../../platform/system/installation.ts';
import { workingDirectory } from '../../platform/system/working-directory.ts';
import { claimOutcome } from '../socket/claim-outcome.ts';
import { Client } from '../socket/client.ts';
import { orchestratorTools } from './orchestrator-tools.ts';
import { type Tool, tool } from './tool.ts';

function workerTools(client: Client): Record<string, Tool> {
  const output = { rejected: z.boolean(), result: z.string() };
  const claim = async (blocked: boolean, text: string): Promise<{ rejected: boolean; result: string }> => {
    const outcome = claimOutcome(await client.call('claim', { blocked, text }), blocked);
    return { rejected: outcome.isRejected, result: outcome.text };
  };
  return {
    done: tool({
      operation: 'claim',
      description: 'Claim to have finished your task.',
      input: { summary: z._default(z.string(), '') },
      output,
      run: ({ summary }) => claim(false, summary),
    }),
    blocked: tool({
      operation: 'claim',
      description: 'Hand your task to a person, with a question.',
      input: { text: z.string() },
      output,
      run: ({ text }) => claim(true, text),
    }),
  };
}

export async function serveMcp(): Promise<void> {
  // Claude Code gives its pid to hooks and shells, but not to the servers that it starts.
  const env = process.env.CLAUDECODE ? { ...process.env, CLAUDE_PID: String(process.ppid) } : process.env;
  const client = new Client(Home.of(env), env, workingDirectory());
  const isWorker = Boolean(env.HEELER_ATTEMPT_ID || env.HEELER_TASK_ID);
  const server = new McpServer({ name: 'heeler', version });
  for (const [name, register] of Object.entries(isWorker ? workerTools(client) : orchestratorTools(client)))
    register(server, name);
  // A `wait` must not outlive its client.
  process.stdin.on('end', () => setTimeout(() => process.exit(), 5_000).unref());
  await server.connect(new StdioServerTransport());
}
