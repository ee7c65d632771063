import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { World } from '../../test/support/world.ts';
import { BATCH, Running } from '../peers/contender.ts';
import { installed, modulesOf } from '../peers/install.ts';
import * as ralphTuiPeer from '../peers/ralph-tui.ts';
import * as ralphyPeer from '../peers/ralphy.ts';
import { leaveGateToAgent, promptOf } from './agent.ts';
import { allChecks } from './project.ts';
import type { Night, NightTool } from './tool.ts';

const SANDCASTLE = '@ai-hero/sandcastle@0.13.0';
const AT_ONCE = String(BATCH.atOnce);

/** For a tool that is one process, and keeps no list of decisions. */
function inForeground(w: World, command: string[]): Night {
  let running: Running;
  return {
    async run() {
      running = new Running(w, command);
      for (let last: Running | undefined; last !== running; await last.exited) last = running;
      return new Map();
    },
    async restart() {
      if (running.status !== null) return;
      process.kill(running.pid, 'SIGKILL');
      running = new Running(w, command);
    },
  };
}

/** Each peer keeps its worktrees under a hidden folder, where Express's tests hang. So that is made a link to a plain one. */
function unhide(w: World, folder: string): void {
  mkdirSync(join(w.root, 'peer'));
  symlinkSync(join(w.root, 'peer'), join(w.repo, folder));
}

export const sandcastle: NightTool = {
  name: 'Sandcastle 0.13.0',
  install: () => installed(SANDCASTLE),
  prepare(w, tasks, { setup, checks }) {
    unhide(w, '.sandcastle');
    w.write({ '.git/info/exclude': '.sandcastle\n' });
    const entries = tasks.map((task) => ({ id: task.id, after: task.after, prompt: promptOf(task) }));
    const night = { tasks: entries, setup, checks: checks.map(({ run }) => run), atOnce: BATCH.atOnce };
    w.write({ 'night.json': JSON.stringify(night) }, w.out);
    const script = join(import.meta.dirname, 'sandcastle-script.mjs');
    return inForeground(w, [process.execPath, script, modulesOf(SANDCASTLE), join(w.out, 'night.json')]);
  },
};

export const ralphy: NightTool = {
  name: ralphyPeer.ralphy.name,
  install: ralphyPeer.ralphy.install,
  prepare(w, tasks, gate) {
    leaveGateToAgent(w, gate);
    unhide(w, '.ralphy-worktrees');
    // It knows no dependencies, only groups that run in turn.
    const groups = new Map<string, number>();
    for (const { id, after } of tasks)
      groups.set(id, Math.max(0, ...after.map((other) => Number(groups.get(other)))) + 1);
    const entries = tasks
      .map((task) => ({ title: promptOf(task), completed: false, parallel_group: Number(groups.get(task.id)) }))
      .toSorted((a, b) => a.parallel_group - b.parallel_group);
    w.write({ '.git/info/exclude': 'tasks.yaml\n.ralphy*\n', 'tasks.yaml': JSON.stringify({ tasks: entries }) });
    return inForeground(w, [...ralphyPeer.COMMAND, '--parallel', '--max-parallel', AT_ONCE]);
  },
};

export const ralphTui: NightTool = {
  name: ralphTuiPeer.ralphTui.name,
  install: ralphTuiPeer.ralphTui.install,
  prepare(w, tasks, gate) {
    leaveGateToAgent(w, gate);
    unhide(w, '../.ralph-worktrees');
    const story = { acceptanceCriteria: [`\`${allChecks(gate)}\` passes`], priority: 1, passes: false };
    const userStories = tasks.map((task) => {
      return { ...story, id: task.id, title: task.subject, description: promptOf(task), dependsOn: task.after };
    });
    // Were its plan committed, its own edits to that would keep it from starting again.
    w.write({
      '.git/info/exclude': '.ralph-tui/\nprd.json\n',
      'prd.json': JSON.stringify({ name: 'night', userStories }),
      '.ralph-tui/config.toml': ralphTuiPeer.settingsWith(ralphTuiPeer.NO_DELAYS, 0),
    });
    const { PROGRAM, RUN } = ralphTuiPeer;
    return inForeground(w, [...PROGRAM, ...RUN, '--force', '--parallel', AT_ONCE, '--direct-merge']);
  },
};
