import type { HookPayload } from '../../contract/hook.ts';
import { oneLine } from '../../core/text/format.ts';
import type { Member } from './sessions.ts';

const MOST_MEMBERS = 100;

/** A session's subagents after this hook. */
export function membersAfter(members: Member[], payload: HookPayload): Member[] {
  const { hook_event_name, agent_id: id, agent_type = 'subagent', background_tasks = [] } = payload;
  switch (hook_event_name) {
    case 'SubagentStart': {
      const others = members.filter((member) => member.id !== id).slice(1 - MOST_MEMBERS);
      return id ? [...others, { id, name: oneLine(agent_type, 100), isBusy: true }] : members;
    }
    case 'SubagentStop':
      return members.map((member) => (member.id === id ? { ...member, isBusy: false } : member));
    // This corrects a subagent whose own hook was missed.
    case 'Stop':
      return members.map((member) => ({
        ...member,
        isBusy: member.isBusy && background_tasks.some((task) => task.id === member.id),
      }));
    default:
      return members;
  }
}
