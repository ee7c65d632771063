import * as z from 'zod/mini';
import { NewTask } from '../../contract/new-task.ts';
import { OPERATIONS } from '../../contract/operations.ts';
import { PlannedTask } from '../../contract/views.ts';
import type { Client } from '../socket/client.ts';
import { type Tool, tool } from './tool.ts';

const MOST_TASKS = 50;

const item = z.omit(PlannedTask, { prompt: true });

export function planTools(client: Client): Record<string, Tool> {
  const { addPlan, cancelPlan } = OPERATIONS;
  const { plan, dry_run, dir } = addPlan.input.shape;
  const { text: _text, ...file } = plan.def.innerType.shape;
  const defaults = z.pick(NewTask, { agent: true, team: true, check: true, merge: true, target: true }).shape;
  return {
    add_plan: tool({
      operation: 'addPlan',
      description:
        "Add the open items of a plan file as tasks, in their order: a Markdown checklist, spec-kit's tasks.md, Task Master's tasks.json, ralph's prd.json, beads' issues.jsonl, or heeler's TOML.",
      input: { ...file, dry_run, ...defaults, cwd: dir },
      output: { tasks: z.array(item), more: z.number(), notes: addPlan.output.shape.notes },
      async run({ file, tag, parallel, dry_run, cwd, ...entry }) {
        const plan = { file, tag, parallel };
        const { tasks, would_add, notes } = await client.call('addPlan', { entry, plan, dry_run, dir: cwd });
        const all = would_add ?? tasks;
        const first = all.slice(0, MOST_TASKS).map((task) => item.parse(task));
        return { tasks: first, more: all.length - first.length, notes };
      },
    }),
    cancel_plan: tool({
      operation: 'cancelPlan',
      input: cancelPlan.input.shape,
      output: { cancelled: z.number() },
      run: async (params) => ({
        cancelled: (await client.call('cancelPlan', params)).filter(({ state }) => state === 'cancelled').length,
      }),
    }),
  };
}
