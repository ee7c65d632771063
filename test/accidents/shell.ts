import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';

const END = /\nstatus (\d+) end\n$/;
const PRELUDE = `export GIT_EDITOR=true GIT_AUTHOR_NAME=author GIT_AUTHOR_EMAIL=a@localhost GIT_COMMITTER_EMAIL=c@localhost
write() { echo "$1" >>"$2" && echo "wrote $1"; }
`;

/** A shell that stays open for many scripts, since Node is slow to start a process. */
export class Shell {
  isClosed = false;
  private received = '';
  private answer = (_: { ok: boolean; output: string }) => {};

  constructor(
    private readonly input: Writable,
    output: Readable,
  ) {
    input.on('error', () => {}).write(PRELUDE);
    output.setEncoding('utf8').on('data', (text) => {
      this.received += text;
      const end = END.exec(this.received);
      if (end) this.answer({ ok: end[1] === '0', output: this.received.slice(0, end.index) });
    });
    output.on('close', () => {
      this.isClosed = true;
      this.answer({ ok: false, output: 'the shell has ended' });
    });
  }

  static start(env): Shell {
    const { stdin, stdout } = spawn('/bin/sh', { env, stdio: ['pipe', 'pipe', 'ignore'] });
    return new Shell(stdin, stdout);
  }

  /** Runs one script at a time. The committer's name also appears in reflogs, where it shows who moved a branch. */
  run(script: string, dir = '.', committer = 'nobody'): Promise<{ ok: boolean; output: string }> {
    if (this.isClosed) return Promise.resolve({ ok: false, output: 'the shell has ended' });
    this.received = '';
    this.input.write(`output=$(exec 2>&1 </dev/null; cd '${dir}' || exit; export GIT_COMMITTER_NAME=${committer}
${script}
); printf '%s\\nstatus %s end\\n' "$output" $?\n`);
    return new Promise((resolve) => {
      this.answer = resolve;
    });
  }

  /** For a script that must not fail. */
  async read(script: string, dir = '.'): Promise<string> {
    const { ok, output } = await this.run(`set -e\n${script}`, dir);
    if (!ok) throw new Error(`cannot read ${dir}: ${output.slice(-300)}`);
    return output;
  }

  end(lastCommand = 'exit 0'): void {
    this.isClosed = true;
    this.input.end(`${lastCommand}\n`);
  }
}
