import { messageOf } from '../../core/errors.ts';
import { Layout } from '../../platform/config/marker-layout.ts';
import { exclusively } from '../../platform/system/locks.ts';
import type { FileProtocol, MarkerServices } from './protocol.ts';

/** Runs the marker-file protocol while the settings ask for it. Its code is loaded only then. */
export class MarkerSwitch {
  private running: FileProtocol | null = null;
  private startFault: string | null = null;

  /** Starts, sweeps or stops it. */
  sync(services: MarkerServices): Promise<void> {
    return exclusively('files', async () => {
      const layout = Layout.of(services.home, services.settings.current(null));
      if (this.running?.layout.root !== layout?.root) {
        await this.running?.stop();
        this.running = null;
      }
      this.startFault = null;
      if (!layout) return;
      try {
        this.running ??= await (await import('./protocol.ts')).FileProtocol.start(services, layout);
        this.running.sweep();
      } catch (error) {
        this.startFault = messageOf(error);
      }
    });
  }

  faults(): string[] {
    const faults = this.startFault === null ? (this.running?.faults() ?? []) : [this.startFault];
    return faults.map((fault) => `the marker files are not up to date (${fault}); heeler keeps trying`);
  }
}
