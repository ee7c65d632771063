import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod/mini';
import { type Method, OPERATIONS, type Operation } from '../../contract/operations.ts';

type Shape = z.core.$ZodShape;
type Fields<Of extends Shape> = z.output<z.ZodMiniObject<Of, z.core.$strict>>;

export interface ToolDefinition<Input extends Shape, Output extends Shape> {
  /** It gives the tool its description, unless a model needs another, and tells whether the tool only reads. */
  operation: Method;
  description?: string;
  input: Input;
  output: Output;
  run(input: Fields<Input>): Promise<Fields<Output>>;
}

export type Tool = (server: McpServer, name: string) => void;

/** A tool with a typed result. A misspelt argument is refused, since dropping `check` would drop a check. */
export function tool<Input extends Shape, Output extends Shape>(definition: ToolDefinition<Input, Output>): Tool {
  const { summary, access }: Operation = OPERATIONS[definition.operation];
  const { operation, description = `${summary}.`, input, output, run } = definition;
  const annotations = { readOnlyHint: access === 'anyone' && operation !== 'claim' };
  const inputSchema: z.ZodMiniType = z.strictObject(input);
  return (server, name) =>
    void server.registerTool(
      name,
      { description, inputSchema, outputSchema: z.object(output), annotations },
      async (args) => {
        const result = await run(args as Fields<Input>);
        return { structuredContent: { ...result }, content: [{ type: 'text', text: JSON.stringify(result) }] };
      },
    );
}
