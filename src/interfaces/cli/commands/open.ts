import { spawnSync } from 'node:child_process';
import type { Command } from 'commander';
import { Refusal } from '../../../core/errors.ts';
import { taskLine } from '../render.ts';
import { connect, EXIT, WAIT_FOR_DAEMON } from '../session.ts';
import { remark } from '../terminal.ts';

export function openCommand(program: Command): void {
  program
    .command('open')
    .description("open a shell in a task's workspace; the task waits meanwhile")
    .argument('<id>')
    .option('--resume', "open the agent's own conversation instead")
    .action(async (name: string, { resume = false }: { resume?: boolean }) => {
      const { pid } = process;
      const { id, dir, conversation } = await connect().call('open', { id: name, pid, resume }, WAIT_FOR_DAEMON);
      const [file = '', ...args] = conversation?.command ?? [process.env.SHELL || '/bin/sh'];
      remark(`heeler: you are in the workspace of ${id}, ${dir}. No agent starts there until you leave.`);
      // Ctrl-C is for the program.
      process.on('SIGINT', () => {});
      const env = { ...process.env, ...conversation?.env, PWD: dir };
      const { error, status } = spawnSync(file, args, { cwd: dir, env, stdio: 'inherit' });
      const task = await connect().call('close', { id, pid });
      if (error) throw new Refusal(`${file} could not be started: ${error.message}`);
      const next = task.state === 'escalated' ? `\n\`heeler check ${id}\` runs the gate on what you have changed.` : '';
      remark(taskLine(task) + next);
      process.exitCode = status ?? EXIT.failure;
    });
}
