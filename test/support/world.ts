import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { stringify } from 'smol-toml';
import { listProcesses } from '../../src/execution/runs/process-table.ts';
import { send } from '../../src/execution/runs/process-tree.ts';
import { onLines } from '../../src/interfaces/socket/protocol.ts';
import { Home } from '../../src/platform/system/home.ts';

export const CLI = process.env.HEELER_UNDER_TEST ?? join(import.meta.dirname, '../../dist/heeler.cjs');

/** The project's own copy of Claude Code. It comes first on every world's PATH, so no other can be run. */
const CLAUDE = join(
  dirname(
    createRequire(import.meta.url).resolve(
      `@anthropic-ai/claude-code-${process.platform}-${process.arch}/package.json`,
    ),
  ),
  'claude',
);

/** Keeps its prompt and a record of its start, then runs the script that the test wrote for its task and role. */
const AGENT = `name=$HEELER_ATTEMPT_ID; script=$HEELER_TASK_ID
[ "$HEELER_ROLE" = worker ] || { name=review-$name; script=review-$script; }
cat >"$OUT/$name.prompt"; printf '%s\\n' "$@" >"$OUT/$name.args"; echo $$ >"$OUT/$name.pid"; echo "$name" >>"$OUT/starts"
gate() { while [ ! -e "$OUT/$1" ]; do sleep 0.05; done; }
[ -e "$OUT/$script.sh" ] || script=default
. "$OUT/$script.sh"
`;

/** Where heeler's home lies in a world if the user sets nothing. */
export const DEFAULT_HOME = 'user/.local/state/heeler';

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

interface Options {
  env?: Record<string, string | undefined>;
  cwd?: string;
  input?: string | Buffer;
}

/** A scratch user: a home, a repository, an empty environment, and scripted agents. */
export class World {
  readonly root: string;
  readonly out: string;
  readonly repo: string;
  readonly home: string;
  readonly env: Record<string, string>;
  /** What every command of heeler's is run under. */
  wrapper: string[] = [];
  /** The build that they run. */
  cli = CLI;
  private lastCli: string | undefined;

  constructor({
    under = tmpdir(),
    repo = 'repo',
    home = 'state',
    files = { 'README.md': 'hello\n' } as Record<string, string>,
  } = {}) {
    this.root = realpathSync(mkdtempSync(join(under, 'heeler-test-')));
    this.out = join(this.root, 'out');
    this.repo = join(this.root, repo);
    this.home = join(this.root, home);
    const bin = join(this.root, 'bin');
    for (const dir of [this.out, this.repo, this.home, bin, join(this.root, 'tmp'), join(this.root, 'user')])
      mkdirSync(dir, { recursive: true });
    symlinkSync(CLAUDE, join(bin, 'claude'));
    symlinkSync(process.execPath, join(bin, 'node'));
    this.env = {
      PATH: [bin, dirname(process.execPath), '/usr/bin', '/bin'].join(':'),
      HOME: join(this.root, 'user'),
      TMPDIR: join(this.root, 'tmp'),
      HEELER_HOME: this.home,
      OUT: this.out,
      TZ: 'UTC',
      GIT_CONFIG_NOSYSTEM: '1',
      ANTHROPIC_BASE_URL: 'http://127.0.0.1:1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      npm_config_offline: 'true',
      npm_config_audit: 'false',
      npm_config_update_notifier: 'false',
    };
    writeFileSync(join(this.root, 'agent.sh'), AGENT);
    this.script('default', 'echo "$HEELER_ATTEMPT_ID" >"$HEELER_TASK_ID.txt"; echo "wrote $HEELER_TASK_ID.txt"');
    this.configure({});
    this.git('init', '--quiet', '--initial-branch=main');
    if (Object.keys(files).length > 0) this.commit(files);
  }

  /** The user's settings. `scripted`, `other` and `streaming` all run the test's scripts; the last speaks as Claude Code. */
  configure({ agents = {}, ...settings }: Record<string, unknown>): void {
    const command = ['/bin/sh', join(this.root, 'agent.sh')];
    const all: Record<string, object> = {
      scripted: { kind: 'command', command },
      other: { kind: 'command', command },
      streaming: { kind: 'claude', command },
    };
    for (const [name, more] of Object.entries(agents as object)) all[name] = { ...all[name], ...more };
    writeFileSync(
      join(this.home, 'config.toml'),
      stringify({ agent: 'scripted', min_free_mb: 1, ...settings, agents: all }),
    );
  }

  script(task: string, text: string): void {
    writeFileSync(join(this.out, `${task}.sh`), text);
  }

  /** Lets on the scripts that wait with `gate NAME`. */
  open(name: string): void {
    writeFileSync(join(this.out, name), '');
  }

  write(files: Record<string, string>, dir = this.repo): void {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  commit(files: Record<string, string>): string {
    this.write(files);
    this.git('add', '--', ...Object.keys(files));
    this.git('commit', '--quiet', '--no-verify', '--no-gpg-sign', '--message=A commit of the user');
    return this.git('rev-parse', 'HEAD');
  }

  git(...args: string[]): string {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'core.quotePath=false'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.repo,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  filesIn(ref: string): string[] {
    return this.git('ls-tree', '-r', '--name-only', ref).split('\n');
  }

  /** A file that a script wrote under $OUT; empty if there is none yet. */
  read(name: string): string {
    return existsSync(join(this.out, name)) ? readFileSync(join(this.out, name), 'utf8') : '';
  }

  lines(name: string): string[] {
    return this.read(name).split('\n').filter(Boolean);
  }

  start(
    args: string[],
    { env, cwd = this.repo, input }: Options = {},
  ): { child: ChildProcess; outcome: Promise<Outcome>; soFar: Outcome } {
    const [program, ...rest] = [...this.wrapper, process.execPath, this.cli, ...args];
    this.lastCli = this.cli;
    const child = spawn(program, rest, { cwd, env: { ...this.env, ...env } });
    child.stdin.on('error', () => {}).end(input);
    const soFar: Outcome = { status: null, stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (text) => {
        soFar[stream] += text;
      });
    }
    return {
      child,
      soFar,
      outcome: new Promise((resolve) => child.on('close', (status) => resolve({ ...soFar, status }))),
    };
  }

  heeler(...args: string[]): Promise<Outcome> {
    return this.start(args).outcome;
  }

  plan(command: 'add' | 'run', tasks: object[], ...flags: string[]): Promise<Outcome> {
    return this.start([command, '--plan', '-', ...flags], { input: JSON.stringify({ tasks }) }).outcome;
  }

  async json(...args: string[]) {
    const known = await this.look(args);
    if (known !== undefined) return known;
    const { stdout, stderr } = await this.heeler(...args, '--json');
    if (!stdout) throw new Error(`heeler ${args.join(' ')}: ${stderr}`);
    return JSON.parse(stdout);
  }

  /**
   * Tests look at tasks far more often than they act, and each command starts Node. So a daemon that this world's
   * commands have reached is asked on its socket. Undefined where the command itself must be run.
   */
  private async look([command, ...ids]: string[]): Promise<unknown> {
    const params = { show: { id: ids[0] }, wait: { ids }, status: {}, inbox: {} }[command];
    const reply = params && !ids.some((id) => id.startsWith('-')) ? await this.ask(command, params) : undefined;
    return reply?.result;
  }

  private async ask(method: string, params: object) {
    const keyFile = new Home(this.home).socketKey;
    if (this.lastCli !== this.cli || !existsSync(keyFile)) return undefined;
    const caller = { key: randomUUID(), cwd: this.repo, env: this.env, installedAt: 0 };
    const request = { method, params, ...caller, socketKey: JSON.parse(readFileSync(keyFile, 'utf8')) };
    const socket = connect(join(this.home, 'daemon.sock'));
    return new Promise((resolve) => {
      onLines(socket, (line) => socket.destroy() && resolve(JSON.parse(line)));
      socket.on('error', () => {}).on('close', () => resolve(undefined));
      socket.write(`${JSON.stringify(request)}\n`);
    });
  }

  /** Adds a task that runs the script, or the default one. */
  add(id: string, script?: string, ...flags: string[]) {
    if (script) this.script(id, script);
    return this.json('add', `do ${id}`, '--id', id, ...flags);
  }

  async run(id: string, script?: string, ...flags: string[]) {
    await this.add(id, script, ...flags);
    return this.ended(id);
  }

  async ended(id: string) {
    return (await this.json('wait', id))[0];
  }

  show(id: string) {
    return this.json('show', id);
  }

  async agentStatus(name: string) {
    return (await this.json('status')).agents.find((agent) => agent.name === name);
  }

  async killDaemon(): Promise<number> {
    const { pid } = await this.json('status');
    process.kill(pid, 'SIGKILL');
    return pid;
  }

  /** All processes that were started in this world, however they have detached since. */
  async processes(mark = `OUT=${this.out}`): Promise<number[]> {
    return (await listProcesses()).filter((entry) => entry.hasInEnvironment(mark)).map(({ pid }) => pid);
  }

  async destroy(): Promise<void> {
    if (!(await this.ask('stop', { kill: true }))?.stopped) await this.start(['down', '--kill'], { cwd: '/' }).outcome;
    // A guardian that is killed after its daemon may have started another.
    for (let left = await this.processes(); left.length > 0; left = await this.processes())
      left.forEach((pid) => void kill(pid));
    this.remove();
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function kill(pid: number, signal: NodeJS.Signals = 'SIGKILL'): void {
  send(pid, signal);
}

export async function isAlive(pid: number | string): Promise<boolean> {
  if (!Number(pid)) throw new Error(`not a pid: ${pid}`);
  return (await listProcesses()).some((entry) => entry.pid === Number(pid));
}

export function causes(task): (string | null)[] {
  return task.attempts.map((attempt) => attempt.cause);
}
