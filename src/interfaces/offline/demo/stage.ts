import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import { indent } from '../../../core/text/format.ts';
import { type Execution, execute } from '../../../platform/system/execute.ts';
import { remove } from '../../../platform/system/files.ts';
import { type Environment, Home } from '../../../platform/system/home.ts';
import { cliFile } from '../../../platform/system/installation.ts';
import { Client } from '../../socket/client.ts';

/** The scripted agent. Its prompt is a title followed by a shell script, and it runs that script. */
const AGENT = `script="$HOME/$HEELER_TASK_ID.sh"
[ -e "$script" ] || tail -n +2 >"$script"
. "$script"
`;

export const PROJECT = {
  '../home/config.toml': '[[notify]]\nkind = "command"\ncommand = ["sh", "-c", "cat >>pushed.jsonl"]\n',
  'sum.sh': 'echo $(($1 - $2))\n',
  'test/sum.test.sh': '[ "$(sh sum.sh 2 3)" = 5 ] || { echo "sum 2 3: expected 5, got $(sh sum.sh 2 3)"; exit 1; }\n',
  'heeler.toml': `agent = "scripted"

[agents.scripted]
kind = "command"
command = ["sh", "-c", '''${AGENT}''']

[watchdog]
stall_after = "1s"
backoff = "200ms"

[[gate.checks]]
name = "test"
run = "sh test/sum.test.sh"
`,
};

/** A scratch repository and home, on which the demo runs the real commands. */
export class Stage {
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'heeler-demo-')));
  private readonly repo = join(this.root, 'project');
  private readonly env: Environment = {
    PATH: process.env.PATH,
    HOME: this.root,
    HEELER_HOME: join(this.root, 'home'),
    GIT_CONFIG_NOSYSTEM: '1',
  };

  private cleaningUp: Promise<unknown> | undefined;

  constructor(readonly say: (text: string) => void) {}

  async build(files: Record<string, string>): Promise<void> {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.repo, path)), { recursive: true });
      writeFileSync(join(this.repo, path), text);
    }
    await this.git('init', '--quiet', '--initial-branch=main');
    await this.git('add', '.');
    await this.git(
      '-c',
      'user.name=demo',
      '-c',
      'user.email=demo@localhost',
      'commit',
      '--quiet',
      '--message=Start the project',
    );
  }

  /** Runs a command and prints it with its output. Only the first line of a prompt is shown. */
  async show(args: string[], expectedExit = 0): Promise<void> {
    this.say(`\n$ heeler ${quote(args.map((arg) => arg.split('\n')[0] ?? '')).replaceAll('\\=', '=')}`);
    const { stdout, stderr } = await this.heeler(args, expectedExit);
    this.say(indent(stderr + stdout.toString(), '  '));
  }

  async json<Value>(...args: string[]): Promise<Value> {
    return JSON.parse((await this.heeler([...args, '--json'], 0)).stdout.toString());
  }

  client(): Client {
    return new Client(Home.of(this.env), this.env, this.repo);
  }

  pushed(): string {
    return readFileSync(join(this.root, 'home/pushed.jsonl'), 'utf8');
  }

  async git(...args: string[]): Promise<string> {
    return (await this.run('git', args, 0)).stdout.toString();
  }

  cleanUp(): Promise<unknown> {
    this.cleaningUp ??= this.heeler(['down', '--kill'], 0).finally(() => remove(this.root));
    return this.cleaningUp;
  }

  private async heeler(args: string[], expectedExit: number): Promise<Execution> {
    // After clean-up has begun, never run another command, since it would start the daemon again.
    if (this.cleaningUp) await new Promise(() => {});
    return this.run(process.execPath, [cliFile, ...args], expectedExit);
  }

  private async run(program: string, args: string[], expectedExit: number): Promise<Execution> {
    const execution = await execute(program, args, { cwd: this.repo, env: this.env, timeout: 60_000 });
    const { exit, stderr, stdout } = execution;
    if (exit !== expectedExit)
      throw new Error(`the demo expected exit ${expectedExit} and got ${exit}: ${stderr}${stdout}`);
    return execution;
  }
}
