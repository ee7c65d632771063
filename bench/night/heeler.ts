import { stringify } from 'smol-toml';
import { promptOf } from './agent.ts';
import type { NightTask } from './tasks.ts';
import type { NightTool } from './tool.ts';

export function heelerBuild(name: string, cli: string): NightTool {
  return {
    name,
    install: async () => {},

    prepare(w, tasks, { setup, checks }) {
      w.cli = cli;
      w.configure({ agent: 'claude' });
      w.commit({ 'heeler.toml': stringify({ ...(setup && { setup }), gate: { checks } }) });
      const decisions = new Map<string, string>();
      const endings = new Map<string, Promise<void>>();

      /** Plays the person, who accepts a real change at once, so that the tasks after it can go on. */
      async function attend({ id, after, isGood }: NightTask): Promise<void> {
        await Promise.all(after.map((other) => endings.get(other)));
        for (let task = await w.ended(id); task.state === 'escalated'; task = await w.ended(id)) {
          const doubts = task.evidence?.doubts.map(({ text }) => text) ?? [];
          decisions.set(id, [task.reason, ...doubts].join(': '));
          await w.heeler(isGood && task.reason === 'needs_review' ? 'accept' : 'cancel', id);
        }
      }

      return {
        async run() {
          const entries = tasks.map((task) => ({ id: task.id, prompt: promptOf(task), after: task.after }));
          const { status, stderr } = await w.plan('add', entries, '--merge');
          if (status !== 0) throw new Error(stderr);
          for (const task of tasks) endings.set(task.id, attend(task));
          await Promise.all(endings.values());
          return decisions;
        },
        restart: () => w.killDaemon().then(() => w.heeler('up')),
      };
    },
  };
}
