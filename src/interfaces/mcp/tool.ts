import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';

export interface ToolDefinition<Input extends z.ZodRawShape, Output extends z.ZodRawShape> {
  description: string;
  input: Input;
  output: Output;
  readOnly?: boolean;
  run(input: z.infer<z.ZodObject<Input>>): Promise<z.infer<z.ZodObject<Output>>>;
}

export type Tool = (server: McpServer, name: string) => void;

/** A tool with a typed result. A misspelt argument is refused, since dropping `check` would drop a check. */
export function tool<Input extends z.ZodRawShape, Output extends z.ZodRawShape>(
  definition: ToolDefinition<Input, Output>,
): Tool {
  const { description, input, output, readOnly = false, run } = definition;
  return (server, name) => {
    const inputSchema: z.ZodType = z.strictObject(input);
    server.registerTool(
      name,
      { description, inputSchema, outputSchema: z.object(output), annotations: { readOnlyHint: readOnly } },
      async (args) => {
        const result = await run(args as z.infer<z.ZodObject<Input>>);
        return { structuredContent: result, content: [{ type: 'text', text: JSON.stringify(result) }] };
      },
    );
  };
}
