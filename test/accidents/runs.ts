import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { Shell } from './shell.ts';

/** The command of an agent, a set-up or a check. It connects to the test, and runs whatever the test sends. */
export function commandOf(role: string): string {
  return `ROLE=${role} exec bash -c 'exec sh <>/dev/tcp/127.0.0.1/$SCENARIO_PORT >&0'`;
}

export interface Run {
  /** `agent`, `setup`, or the name of a check. */
  role: string;
  task: string;
  dir: string;
  shell: Shell;
}

/** The runs that heeler has started for one scenario. Each stands still until the test plays its part. */
export class Runs {
  onArrival = () => {};
  private readonly arrived: Run[] = [];
  private readonly sockets: Socket[] = [];
  private readonly server = createServer({ noDelay: true }, (socket) => void this.greet(socket));

  async listen(): Promise<number> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  waiting(): Run[] {
    return this.arrived.filter(({ shell }) => !shell.isClosed);
  }

  /** A killed run's connection closes a moment later. Asking each run shows at once which are gone. */
  async dropKilled(): Promise<void> {
    await Promise.all(this.waiting().map(({ shell }) => shell.run('true')));
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private async greet(socket: Socket): Promise<void> {
    this.sockets.push(socket);
    const shell = new Shell(socket, socket);
    const { ok, output } = await shell.run('echo "$ROLE"; echo "$HEELER_TASK_ID"; pwd');
    const [role, task, dir] = output.split('\n');
    if (ok) this.arrived.push({ role, task, dir, shell });
    this.onArrival();
  }
}
