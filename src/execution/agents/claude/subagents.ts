import type { Death } from '../../../core/death.ts';
import { listed } from '../../../core/text/format.ts';
import type { ClaudeEvent } from './stream.ts';

/** Background tasks that only run or watch a command. All other kinds do a part of the work. */
const COMMAND = /_bash$|^monitor_/;

/** Follows the subagents of one run. */
export class Subagents {
  /** Their descriptions, by id. */
  private running = new Map<string, string>();
  private stopped: string[] = [];
  private readonly idsByCall = new Map<string, string>();

  get count(): number {
    return this.running.size;
  }

  /** The id by which hooks know the subagent that this event belongs to. */
  authorOf({ parent_tool_use_id: call, agentId }: ClaudeEvent): string | undefined {
    return call ? (this.idsByCall.get(call) ?? call) : agentId;
  }

  note(event: ClaudeEvent): void {
    const { subtype, task_id: id = '', tool_use_id: call } = event;
    if (subtype === 'background_tasks_changed') {
      const working = (event.tasks ?? []).filter((task) => !task.ambient && !COMMAND.test(task.task_type ?? '_bash'));
      this.running = new Map(working.map((task) => [task.task_id ?? '', task.description ?? 'a subagent']));
    }
    if (subtype === 'task_started' && call && !COMMAND.test(event.task_type ?? '')) this.idsByCall.set(call, id);
    const description = this.running.get(id);
    if (subtype === 'task_notification' && event.status === 'stopped' && description) this.stopped.push(description);
    // The agent has had its say since, so it knows of those that were stopped.
    if (event.type === 'assistant' && !event.parent_tool_use_id) this.stopped = [];
  }

  /** Claude Code reports success even when it has stopped subagents that the agent was waiting for. */
  cutOff(): Death | null {
    const unfinished = [...this.stopped, ...this.running.values()];
    if (unfinished.length === 0) return null;
    return { cause: 'process_gone', evidence: `it ended before its subagents had finished: ${listed(unfinished)}` };
  }
}
