import type { WatchItem } from '../../app/operations/list.ts';
import type { TaskRow } from '../../app/operations/views.ts';
import type { Input } from '../../contract/operations.ts';
import { clip } from '../../core/text/format.ts';
import { taskLine, taskTable } from './render.ts';
import { connect, EXIT } from './session.ts';
import { clockTime, harmless, print, remark } from './terminal.ts';

/** Its own screen, with no cursor, and with lines that are cut off instead of wrapped. */
const SCREEN = { enter: '\x1b[?1049h\x1b[?25l\x1b[?7l', leave: '\x1b[?7h\x1b[?25h\x1b[?1049l' };
const NARROW = 100;
const STOPPED = 'The daemon was stopped; waiting for `heeler up`.';

interface Display {
  show(tasks: TaskRow[]): void;
  onStopped(): void;
}

/** Keeps the listing up to date until it is interrupted. */
export async function watchTasks(params: Input<'list'>): Promise<void> {
  const display = process.stdout.isTTY ? screen() : lines();
  // By `seq`, because a new daemon starts a listing that was cut off again.
  const rows = new Map<number, TaskRow>();
  const onItem = (item: WatchItem): void => {
    if (Array.isArray(item)) for (const { seq, view } of item) rows.set(seq, view);
    else {
      display.show([...rows.values()]);
      rows.clear();
    }
  };
  await connect().call('watchList', params, { onItem, onStopped: display.onStopped });
}

/** For a pipe: a line for each task, and another whenever it changes. */
function lines(): Display {
  let known = new Set<string>();
  return {
    show(tasks) {
      const now = new Set(tasks.map(taskLine));
      for (const line of now) if (!known.has(line)) print(`${clockTime(Date.now())} ${line}`);
      known = now;
    },
    onStopped: () => remark(STOPPED),
  };
}

function screen(): Display {
  const { stdout } = process;
  let [shown, isStopped]: [TaskRow[] | null, boolean] = [null, false];
  const draw = (): void => {
    const room = Math.max(1, (stdout.rows || 24) - 3);
    // Where they do not all fit, those that are at work or need a person stay.
    const rank = ({ state }: TaskRow): number =>
      ['escalated', 'running', 'checking', 'merging', 'in_review', 'waiting', 'queued', state].indexOf(state);
    const tasks = shown ?? [];
    const kept = new Set(
      tasks
        .toReversed()
        .sort((a, b) => rank(a) - rank(b))
        .slice(0, room),
    );
    const hidden = tasks.length > room ? `${tasks.length - room} more do not fit. ` : '';
    const width = stdout.columns || 200;
    const inSight = tasks.filter((task) => kept.has(task));
    const table = tasks.length > 0 ? taskTable(inSight, width < NARROW) : 'No tasks yet.';
    const page = harmless(`${table}\n\n${isStopped ? STOPPED : `${hidden}Ctrl-C leaves.`}`).split('\n');
    stdout.write(`\x1b[H${page.map((line) => `\x1b[K${clip(line, width)}`).join('\n')}\x1b[J`);
  };
  // Only once there is something to show, so that an error stays in sight.
  const enter = (): void => {
    stdout.write(SCREEN.enter);
    process.on('exit', () => stdout.write(SCREEN.leave));
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(EXIT.interrupted));
    stdout.on('resize', draw);
    setInterval(draw, 1_000).unref();
  };
  return {
    show(tasks) {
      if (shown === null) enter();
      [shown, isStopped] = [tasks, false];
      draw();
    },
    onStopped() {
      isStopped = true;
    },
  };
}
