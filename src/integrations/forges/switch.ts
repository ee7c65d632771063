import type { Services } from '../../app/operations/services.ts';
import { messageOf } from '../../core/errors.ts';
import type { IssueWatch } from '../../core/forge/issue.ts';
import { log } from '../../platform/system/log.ts';
import type { ForgeJobs } from './forges.ts';

/** Loads the forges' code when it is first needed, and polls for issues where `heeler issues on` asks for that. */
export class ForgeSwitch {
  private loading: Promise<ForgeJobs> | null = null;
  private readonly intakes = new Map<string, AbortController>();

  constructor(private readonly services: () => Services) {}

  load(): Promise<ForgeJobs> {
    this.loading ??= import('./forges.ts').then(({ ForgeJobs }) => new ForgeJobs(this.services()));
    return this.loading;
  }

  sync(): void {
    const { engine, hosts } = this.services();
    const own = (engine.fleet.ledger.issueWatches ?? []).filter(({ host }) => (host ?? hosts.host) === hosts.host);
    const wanted = new Map(own.map((watch) => [JSON.stringify(watch), watch]));
    for (const [key, intake] of this.intakes) if (!wanted.has(key) && this.intakes.delete(key)) intake.abort();
    for (const [key, watch] of wanted) {
      if (this.intakes.has(key)) continue;
      const intake = new AbortController();
      this.intakes.set(key, intake);
      this.run(watch, intake.signal).catch((error) => log(`issues are not watched: ${messageOf(error)}`));
    }
  }

  private async run(watch: IssueWatch, stop: AbortSignal): Promise<void> {
    const { Intake } = await import('./intake.ts');
    await new Intake(this.services(), await this.load(), watch).run(stop);
  }
}
