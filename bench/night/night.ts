import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI } from '../../test/support/world.ts';
import { now, tableHead, tableRow } from '../measure.ts';
import { installAgent } from './agent.ts';
import { heelerBuild } from './heeler.ts';
import { covered, hasLanded, judgeTips, type Span, spansOf } from './outcome.ts';
import { ralphTui, ralphy, sandcastle } from './peers.ts';
import { allChecks, failureOf, inClone, type Project, readProject } from './project.ts';
import { type NightTask, planNight } from './tasks.ts';
import type { NightTool } from './tool.ts';

const OTHER_BUILD = process.env.HEELER_OTHER_BUILD;
const TOOLS: Record<string, NightTool> = {
  heeler: heelerBuild('heeler', CLI),
  ...(OTHER_BUILD && { other: heelerBuild('the other build', OTHER_BUILD) }),
  sandcastle,
  ralphy,
  'ralph-tui': ralphTui,
};
const TITLES = [
  ...['Tool', 'Bad changes on main', 'Good changes left out', 'Tips that fail', 'Asks a person about'],
  ...['Outside agents and checks', 'The whole night', 'Runs of checks', 'Set-ups'],
];
const USAGE = '--night REPOSITORY [TOOL...] [--size N] [--setup COMMAND] [--check COMMAND] [--no-clones]';

interface Options {
  size?: number;
  setup?: string;
  check?: string;
  /** Whether each tip of main is judged in a fresh clone, which takes about as long as the night. */
  clones: boolean;
}

/** Replays the last changes of a repository as one night's plan, under each tool in turn. Its toolchain must be on PATH. */
export async function night([path, ...names]: string[], options: Options): Promise<void> {
  if (!path || !existsSync(join(path, '.git'))) refuse('Name a git clone of the project to replay.');
  for (const name of names) if (!TOOLS[name]) refuse(`${name} is none of ${Object.keys(TOOLS).join(', ')}.`);
  const tools = names.length > 0 ? names.map((name) => TOOLS[name]) : Object.values(TOOLS);
  for (const tool of tools) await tool.install();
  const project = await readProject(path, options.size ?? 20, options);
  const { commits, gate } = project;
  console.log(`${commits.length} changes up to ${commits.at(-1)?.slice(0, 10)}`);
  console.log(`Set-up: ${gate.setup || 'none'}\nChecks: ${allChecks(gate)}\n\n${tableHead(TITLES)}`);
  const tasks = await planNight(project);
  const notes: string[] = [];
  for (const tool of tools) {
    const { cells, decisions } = await runNight(tool, project, tasks, options.clones);
    console.log(tableRow([tool.name, ...cells]));
    for (const { id, subject } of tasks)
      if (decisions.has(id)) notes.push(`- ${tool.name}, ${id} "${subject}": ${decisions.get(id)}`);
  }
  console.log(`\n${notes.join('\n')}`);
}

function refuse(why: string): never {
  console.error(`${why}\nUsage: npm run bench -- ${USAGE}`);
  process.exit(2);
}

function runNight(tool: NightTool, project: Project, tasks: NightTask[], judgesTips: boolean) {
  return inClone(project, async (w) => {
    // As in a checkout that is in use, the hooks are installed and the caches are filled.
    assert.equal(
      await failureOf(w, `unset CI\n${project.gate.setup}\nexport CI=true\n${allChecks(project.gate)}`),
      null,
    );
    const session = tool.prepare(w, tasks, installAgent(w, tasks, project.gate));
    const start = w.git('rev-parse', 'main');

    let seconds: number | undefined;
    const killOnce = async (): Promise<void> => {
      while (seconds === undefined && !readFileSync(join(w.env.NIGHT, 'starts'), 'utf8').includes('restart'))
        await sleep(200);
      if (seconds === undefined) await session.restart();
    };
    const [began, killed] = [now(), killOnce()];
    const decisions = await session.run().finally(() => {
      seconds = (now() - began) / 1000;
    });
    await killed;

    const spans = spansOf(w);
    const ofKind = (kind: Span['kind']): Span[] => spans.filter((span) => span.kind === kind);
    const tips = judgesTips ? await judgeTips(w, start, project.gate) : null;
    const cells = [
      tasks.filter((task) => !task.isGood && hasLanded(w, task)).length,
      tasks.filter((task) => task.isGood && !hasLanded(w, task)).length,
      tips ? `${tips.filter((passes) => !passes).length} of ${tips.length}` : 'not judged',
      [...decisions.keys()].sort().join(', '),
      `${(Number(seconds) - covered([...ofKind('agent'), ...ofKind('check')])).toFixed(1)} s`,
      `${seconds?.toFixed(1)} s`,
      ofKind('check').length,
      ofKind('setup').length,
    ];
    return { cells: cells.map(String), decisions };
  });
}
