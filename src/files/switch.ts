import { messageOf } from '../core/errors.ts';
import type { Daemon } from '../service/call.ts';
import { exclusively } from '../system/locks.ts';
import { Layout } from './layout.ts';
import type { FileProtocol } from './protocol.ts';

let running: FileProtocol | null = null;
let startFault: string | null = null;

/** Starts, sweeps or stops the marker-file protocol, as the settings now say. Its code is loaded only if it is on. */
export function syncFiles(daemon: Daemon): Promise<void> {
  return exclusively('files', async () => {
    const layout = Layout.of(daemon.home, daemon.settings.current(null));
    if (running?.layout.root !== layout?.root) {
      await running?.stop();
      running = null;
    }
    startFault = null;
    if (!layout) return;
    try {
      running ??= await (await import('./protocol.ts')).FileProtocol.start(daemon, layout);
      running.sweep();
    } catch (error) {
      startFault = messageOf(error);
    }
  });
}

/** For `heeler status`. */
export function fileFaults(): string[] {
  const faults = startFault === null ? (running?.faults() ?? []) : [startFault];
  return faults.map((fault) => `the marker files are not up to date (${fault}); heeler keeps trying`);
}
