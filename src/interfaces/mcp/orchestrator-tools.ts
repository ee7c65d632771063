import { resolve } from 'node:path';
import { z } from 'zod';
import type { Client } from '../socket/client.ts';
import { listTasks } from '../socket/list-tasks.ts';
import { agentWords, briefOf, detailOf, notice, noticeOf, taskBrief, taskDetail, wordsOf } from './shapes.ts';
import { type Tool, tool } from './tool.ts';

const ROOM = { tasks: 50, notices: 10, detailedTasks: 5, text: 20_000 };

const id = z.string().describe("a task's id");
const offset = z.number().int().min(0).default(0).describe('characters to skip, to read on');

/** `clientIn` gives a client that acts in that directory. */
export function orchestratorTools(clientIn: (cwd: string) => Client): Record<string, Tool> {
  const client = clientIn(process.cwd());
  const onTask = (method: 'accept' | 'cancel' | 'merge', description: string): Tool =>
    tool({
      description,
      input: { id },
      output: taskDetail.shape,
      run: async (params) => detailOf(await client.call(method, params)),
    });
  const wordsFrom = async (task: string, text: string, skip: number): Promise<z.infer<typeof agentWords>> =>
    wordsOf((await client.call('show', { id: task })).working_agent, task, text.slice(skip), ROOM.text);

  return {
    add: tool({
      description:
        'Hand a task to a worker agent, which gets a git worktree of its own. It sees nothing of this conversation. You are woken when the task ends, so do not poll.',
      input: {
        prompt: z.string().describe('all that the worker needs to know'),
        id: z.string().optional().describe('a short name; adding the same task again then does nothing'),
        check: z
          .union([z.string(), z.array(z.string())])
          .optional()
          .describe("commands that prove the task is done, beside the repository's own checks"),
        after: z
          .union([z.string(), z.array(z.string())])
          .optional()
          .describe('tasks whose work it starts from'),
        merge: z.boolean().optional().describe('merge it into the target branch once it has passed'),
        read_only: z.boolean().optional().describe("a question: the agent's answer is the result"),
        agent: z.string().optional(),
        team: z.string().optional(),
        host: z.string().optional().describe('among several machines, the only one that may work on it'),
        target: z.string().optional().describe('a branch; default: the current one'),
        priority: z.number().int().optional(),
        cwd: z.string().optional().describe("the repository, if not this session's"),
      },
      output: { ...taskBrief.shape, notes: z.array(z.string()) },
      async run({ cwd = '.', ...entry }) {
        const { tasks, notes } = await clientIn(resolve(cwd)).call('add', { entry });
        return { ...briefOf(tasks[0] as (typeof tasks)[number]), notes };
      },
    }),
    list: tool({
      description: 'List the latest tasks.',
      readOnly: true,
      input: { state: z.array(z.string()).optional(), team: z.string().optional() },
      output: { tasks: z.array(taskBrief), more: z.boolean() },
      async run({ state, team }) {
        const { tasks, more } = await listTasks(client, { states: state, team, finished: ROOM.tasks });
        return { tasks: tasks.slice(-ROOM.tasks).map(briefOf), more: more || tasks.length > ROOM.tasks };
      },
    }),
    show: tool({
      description: "A task's state, checks, attempts and cost.",
      readOnly: true,
      input: { id },
      output: taskDetail.shape,
      run: async (params) => detailOf(await client.call('show', params)),
    }),
    report: tool({
      description: "A task's Markdown report, which holds its agent's own account.",
      readOnly: true,
      input: { id, offset },
      output: { report: agentWords },
      run: async (params) => ({
        report: await wordsFrom(params.id, (await client.call('report', params)).report, params.offset),
      }),
    }),
    diff: tool({
      description: 'All that a task has changed.',
      readOnly: true,
      input: { id, stat: z.boolean().optional().describe('only names and sizes'), offset },
      output: { diff: agentWords },
      run: async (params) => ({
        diff: await wordsFrom(params.id, (await client.call('diff', params)).diff, params.offset),
      }),
    }),
    inbox: tool({
      description: 'The open notices, those that need a decision first. Reading does not acknowledge them.',
      readOnly: true,
      input: {},
      output: { notices: z.array(notice), more: z.number() },
      async run() {
        const open = (await client.call('inbox', {})).toSorted(
          (a, b) => Number(a.kind === 'done') - Number(b.kind === 'done'),
        );
        return { notices: open.slice(0, ROOM.notices).map(noticeOf), more: Math.max(0, open.length - ROOM.notices) };
      },
    }),
    wait: tool({
      description: 'Wait until tasks have ended. With the plugin, ending your turn is cheaper: a notice wakes you.',
      readOnly: true,
      input: { ids: z.array(id).min(1).max(ROOM.tasks), timeout_seconds: z.number().positive().max(3_600).default(50) },
      output: { timed_out: z.boolean(), tasks: z.array(taskDetail.partial().extend(taskBrief.shape)) },
      async run({ ids, timeout_seconds }) {
        const tasks = await client.call('wait', { ids, deadline: Date.now() + timeout_seconds * 1000 });
        return {
          timed_out: tasks.some(({ ended_at }) => ended_at === null),
          tasks: tasks.map(tasks.length > ROOM.detailedTasks ? briefOf : detailOf),
        };
      },
    }),
    ack: tool({
      description:
        'Acknowledge notices that you have dealt with. Unacknowledged ones are repeated, and then go to a person.',
      input: { ids: z.array(z.string()).min(1).describe("notices' or tasks' ids") },
      output: { acknowledged: z.array(z.string()) },
      run: async (params) => ({ acknowledged: (await client.call('ack', params)).map((acked) => acked.id) }),
    }),
    retry: tool({
      description: 'Run a task that has ended again, from its work so far. This acknowledges its notice.',
      input: { id, note: z.string().optional().describe('what the agent should know or do differently') },
      output: taskBrief.shape,
      run: async (params) => briefOf(await client.call('retry', params)),
    }),
    accept: onTask(
      'accept',
      "Take an escalated task's work as it is, though the gate did not pass it. Read its diff first.",
    ),
    cancel: onTask('cancel', 'Stop a task, or close an escalated one. Its work stays on its branch.'),
    merge: onTask('merge', "Merge a task's work into its target branch, if the checks pass on the result."),
    tell: tool({
      description: "Send a message to a task's agent.",
      input: { id, text: z.string() },
      output: { reaches: z.enum(['running_agent', 'next_attempt']) },
      run: async (params) => ({
        reaches: (await client.call('tell', params)).isLive ? ('running_agent' as const) : ('next_attempt' as const),
      }),
    }),
  };
}
