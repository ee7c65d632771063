import { issueTasks } from '../../app/operations/issue-entry.ts';
import { addIssue, watchedSite } from '../../app/operations/issues.ts';
import type { Services } from '../../app/operations/services.ts';
import { BadInput, messageOf } from '../../core/errors.ts';
import type { IssueTrouble, IssueWatch } from '../../core/forge/issue.ts';
import { nextPoll } from '../../core/forge/next-step.ts';
import { USUAL_FORGE_RULES } from '../../core/forge/pull.ts';
import { maskShapes } from '../../platform/system/secrets.ts';
import type { ForgeJobs } from './forges.ts';
import { type ReadIssue, vetIssue } from './issues.ts';

const MOST_TROUBLES = 20;
/** Someone may have become a writer, or have fixed the settings. */
const LOOK_AGAIN_MS = 10 * 60_000;
/** A forge may only be restarting. */
const BEFORE_NOTICE_MS = 20_000;

/** Makes tasks of one repository's labelled issues. It keeps nothing that a restart could lose. */
export class Intake {
  /** Why each issue has not become a task, or null if it has had one. It holds while the issue stays as it is. */
  private verdicts = new Map<number, { stamp: string; trouble: string | null }>();
  private troubles: IssueTrouble[] = [];
  private failingSince: number | null = null;

  constructor(
    private readonly services: Services,
    private readonly forges: ForgeJobs,
    private readonly watch: IssueWatch,
  ) {}

  async run(stop: AbortSignal): Promise<void> {
    const { clock, engine, settings } = this.services;
    const { repository, checkout } = this.watch;
    for (let told = ''; !stop.aborted; ) {
      const troubles = await this.poll(stop).catch((error) => this.onFailure(error));
      if (troubles && JSON.stringify(troubles) !== told) {
        const telling = engine.submit({ type: 'issue_troubles', repository, troubles });
        told = await telling.then(() => JSON.stringify(troubles)).catch(() => '');
      }
      const now = clock.now();
      await clock.sleep(nextPoll(settings.current(checkout).forge ?? USUAL_FORGE_RULES, now) - now, stop);
    }
  }

  private async poll(stop: AbortSignal): Promise<IssueTrouble[]> {
    const { services, watch } = this;
    const { place, label, trusted } = watchedSite(services, watch);
    const forge = this.forges.forgeAt(place);
    const issues = (await forge.labelled(label)).sort((a, b) => a.number - b.number);
    const verdicts: Intake['verdicts'] = new Map();
    const troubles: IssueTrouble[] = [];
    for (const issue of issues) {
      if (stop.aborted) break;
      const stamp = [issue.updatedAt, trusted, Math.floor(services.clock.now() / LOOK_AGAIN_MS)].join();
      let verdict = this.verdicts.get(issue.number);
      if (verdict?.trouble !== null && (verdict?.stamp !== stamp || isFresh(issue.updatedAt))) {
        const hasTask = (await issueTasks(services, place, issue.number)).existing;
        const vetted = hasTask ? null : await vetIssue(forge, issue, label, trusted);
        verdict = { stamp, trouble: vetted && typeof vetted !== 'string' ? await this.add(vetted) : vetted };
      }
      verdicts.set(issue.number, verdict);
      const next = `Next: read it, then put the label on anew, or run heeler add --issue ${issue.number}`;
      const text = `${issue.url} has not become a task: ${verdict.trouble}.\n${next}`;
      if (verdict.trouble) troubles.push({ key: String(issue.number), text });
    }
    [this.verdicts, this.troubles, this.failingSince] = [verdicts, troubles.slice(0, MOST_TROUBLES), null];
    return this.troubles;
  }

  /** Returns why that issue was refused, so that it holds up no other. */
  private add(issue: ReadIssue): Promise<string | null> {
    return addIssue(this.services, this.watch, issue).then(
      () => null,
      (error) => (error instanceof BadInput ? maskShapes(error.message) : Promise.reject(error)),
    );
  }

  private onFailure(error: unknown): IssueTrouble[] | null {
    const now = this.services.clock.now();
    this.failingSince ??= now;
    if (now - this.failingSince < BEFORE_NOTICE_MS) return null;
    const text = `The issues of ${this.watch.repository} do not become tasks: ${maskShapes(messageOf(error))}`;
    return [...this.troubles, { key: 'all', text: `${text}\nIt goes on by itself when that is fixed.` }];
  }
}

/** A forge's times are in whole seconds, so an issue can change again under the same one. */
function isFresh(time: string): boolean {
  return Math.abs(Date.now() - Date.parse(time)) < 60_000;
}
