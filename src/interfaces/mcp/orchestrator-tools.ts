import * as z from 'zod/mini';
import { OPERATIONS } from '../../contract/operations.ts';
import { described } from '../../contract/values.ts';
import { RepoSummary, type TaskView } from '../../contract/views.ts';
import type { Client } from '../socket/client.ts';
import { listTasks } from '../socket/list-tasks.ts';
import { planTools } from './plan-tools.ts';
import { agentWords, briefOf, detailOf, notice, taskBrief, taskDetail, wordsOf } from './shapes.ts';
import { type Tool, tool } from './tool.ts';

const ROOM = { tasks: 50, notices: 10, detailedTasks: 5, text: 20_000 };

const offset = described(z._default(z.int().check(z.minimum(0)), 0), 'Characters to skip, to read on');

export function orchestratorTools(client: Client): Record<string, Tool> {
  const { add, list, report, diff, wait, ack, retry, tell } = OPERATIONS;
  const onTask = (operation: 'show' | 'accept' | 'cancel' | 'merge' | 'check' | 'revert', description?: string): Tool =>
    tool({
      operation,
      description,
      input: OPERATIONS[operation].input.shape,
      output: taskDetail.shape,
      run: async (params) => detailOf(await client.call(operation, params)),
    });
  const wordsFrom = async (id: string, text: string, offset: number): Promise<z.infer<typeof agentWords>> =>
    wordsOf((await client.call('show', { id })).working_agent, id, text, { offset, room: ROOM.text });
  const { dir, ...newTask } = add.input.shape;

  return {
    add: tool({
      operation: 'add',
      description:
        'Hand a task to a worker agent, which gets a git worktree of its own. It sees nothing of this conversation. You are woken when the task ends, so do not poll.',
      input: { ...newTask, cwd: dir },
      output: { ...taskBrief.shape, notes: add.output.shape.notes },
      async run({ cwd, ...entry }) {
        const { task, notes } = await client.call('add', { ...entry, dir: cwd });
        return { ...briefOf(task), notes };
      },
    }),
    ...planTools(client),
    list: tool({
      operation: 'list',
      description: 'List the latest tasks.',
      input: { state: list.input.shape.states, team: list.input.shape.team, repo: list.input.shape.repo },
      output: { tasks: z.array(taskBrief), ...list.output.shape },
      async run({ state, team, repo }) {
        const tasks: TaskView[] = [];
        const filter = { states: state, team, repo, finished: ROOM.tasks };
        const { more } = await listTasks(client, 'list', filter, (page) => tasks.push(...page));
        return { tasks: tasks.slice(-ROOM.tasks).map(briefOf), more: more || tasks.length > ROOM.tasks };
      },
    }),
    show: onTask('show', "A task's state, checks, attempts and cost."),
    report: tool({
      operation: 'report',
      input: { ...report.input.shape, offset },
      output: { report: agentWords },
      run: async ({ id, offset }) => ({
        report: await wordsFrom(id, (await client.call('report', { id })).report, offset),
      }),
    }),
    diff: tool({
      operation: 'diff',
      input: { ...diff.input.shape, offset },
      output: { diff: agentWords },
      run: async ({ offset, ...params }) => ({
        diff: await wordsFrom(params.id, (await client.call('diff', params)).diff, offset),
      }),
    }),
    inbox: tool({
      operation: 'inbox',
      description: 'The open notices, those that need a decision first. Reading does not acknowledge them.',
      input: OPERATIONS.inboxSummary.input.shape,
      output: { summary: z.array(RepoSummary), notices: z.array(notice), more: z.number() },
      async run(params) {
        const open = await client.call('inbox', params);
        const first = open.toSorted((a, b) => Number(a.kind === 'done') - Number(b.kind === 'done'));
        const notices = first.slice(0, ROOM.notices).map((one) => notice.parse(one));
        return { summary: await client.call('inboxSummary', params), notices, more: open.length - notices.length };
      },
    }),
    wait: tool({
      operation: 'wait',
      description: 'Wait until tasks have ended. With the plugin, ending your turn is cheaper: a notice wakes you.',
      input: {
        ids: wait.input.shape.ids.check(z.minLength(1), z.maxLength(ROOM.tasks)),
        timeout_seconds: z._default(z.number().check(z.positive(), z.maximum(3_600)), 50),
      },
      output: { timed_out: z.boolean(), tasks: z.array(z.extend(z.partial(taskDetail), taskBrief.shape)) },
      async run({ ids, timeout_seconds }) {
        const tasks = await client.call('wait', { ids, deadline: Date.now() + timeout_seconds * 1000 });
        return {
          timed_out: tasks.some(({ ended_at }) => ended_at === null),
          tasks: tasks.map(tasks.length > ROOM.detailedTasks ? briefOf : detailOf),
        };
      },
    }),
    ack: tool({
      operation: 'ack',
      description:
        "Acknowledge notices that you have dealt with, by their own ids or their tasks'. Unacknowledged ones are repeated, and then go to a person.",
      input: { ids: ack.input.shape.ids.check(z.minLength(1)) },
      output: { acknowledged: z.array(z.string()) },
      run: async (params) => ({ acknowledged: (await client.call('ack', params)).map(({ id }) => id) }),
    }),
    retry: tool({
      operation: 'retry',
      input: z.omit(retry.input, { checks: true }).shape,
      output: taskBrief.shape,
      run: async (params) => briefOf(await client.call('retry', params)),
    }),
    accept: onTask('accept', `${OPERATIONS.accept.summary}. Read its diff first.`),
    cancel: onTask('cancel'),
    merge: onTask('merge'),
    check: onTask('check'),
    revert: onTask('revert'),
    tell: tool({
      operation: 'tell',
      input: tell.input.shape,
      output: { reaches: tell.output.shape.reaches },
      run: async (params) => ({ reaches: (await client.call('tell', params)).reaches }),
    }),
  };
}
