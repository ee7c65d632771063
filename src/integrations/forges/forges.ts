import type { Uses } from '../../app/operations/services.ts';
import { BadInput, required } from '../../core/errors.ts';
import type { NoteJob } from '../../core/forge/issue.ts';
import { isNews, nextPoll, nextStep } from '../../core/forge/next-step.ts';
import { type ForgePlace, type ForgeRules, type Sighting, USUAL_FORGE_RULES } from '../../core/forge/pull.ts';
import type { ResultFor, ResultOf } from '../../core/jobs.ts';
import type { JobOf } from '../../core/task/phase.ts';
import { pullOf, type Task } from '../../core/task/task.ts';
import type { ForgeContext, Forges } from '../../execution/jobs/forges.ts';
import { forgeToken } from '../../platform/config/forge-token.ts';
import type { Environment } from '../../platform/system/home.ts';
import { maskDeep } from '../../platform/system/secrets.ts';
import { tellingPart } from './ci-log.ts';
import { type Connection, connect } from './connect.ts';
import { exchangeDetached } from './detached.ts';
import type { Forge } from './forge.ts';
import { gitAccess } from './git-access.ts';
import { type ReadIssue, readIssue } from './issues.ts';
import { Lookout } from './lookout.ts';
import { postNote, postReplies, refusalOf } from './posting.ts';
import { beforePush, propose } from './proposing.ts';
import type { Outcome, Outgoing } from './transport.ts';

const MOST_LOGS = 5;

/** The jobs of tasks and issues, on whichever forge they belong to. */
export class ForgeJobs implements Forges {
  private readonly connections = new Map<string, Connection>();

  constructor(private readonly services: Uses<'clock' | 'engine' | 'home' | 'settings'>) {}

  forgeAt(place: ForgePlace): Forge {
    return this.connection(place).forge;
  }

  async reach(place: ForgePlace): Promise<void> {
    await this.forgeAt(place).rights();
  }

  async gitAccess(place: ForgePlace, env: Environment): Promise<Environment> {
    return gitAccess(place, await this.connection(place).api.token(), env);
  }

  beforePush({ task }: ForgeContext): Promise<Sighting | null> {
    return beforePush(this.forgeOf(task), task);
  }

  propose(context: ForgeContext): Promise<ResultOf<'published'>> {
    return propose(this.forgeOf(context.task), context);
  }

  async watch(context: ForgeContext, { errors }: JobOf<'watch'>): Promise<ResultFor<'watch'>> {
    const { clock, home } = this.services;
    const lookout = new Lookout(this.forgeOf(context.task), context, home);
    while (!context.abort.aborted) {
      const sighting = await lookout.look(...this.latest(context));
      const [task, rules] = this.latest(context);
      // The core must also hear that a failure is over.
      if (errors > 0 || task.absence || isNews(task, sighting, rules, clock.now()))
        return this.report(context, sighting);
      await clock.sleep(nextPoll(rules, clock.now()) - clock.now(), context.abort);
    }
    return { kind: 'stopped' };
  }

  async reply({ task, mask }: ForgeContext, { replies }: JobOf<'reply'>): Promise<ResultFor<'reply'>> {
    const masked = replies.map((reply) => ({ ...reply, text: mask(reply.text) }));
    return { kind: 'acted', refusal: await refusalOf(postReplies(this.forgeOf(task), pullOf(task).number, masked)) };
  }

  async rerun({ task }: ForgeContext, { ids }: JobOf<'rerun'>): Promise<ResultFor<'rerun'>> {
    return { kind: 'acted', refusal: await refusalOf(this.forgeOf(task).rerun(`${task.pushed}`, ids)) };
  }

  async land(context: ForgeContext): Promise<ResultFor<'land'>> {
    const { clock, home } = this.services;
    const [forge, { number, messageBody }] = [this.forgeOf(context.task), pullOf(context.task)];
    const lookout = new Lookout(forge, context, home);
    const { title } = await forge.proposal(number);
    const sighting = await lookout.look(...this.latest(context));
    const [task, rules] = this.latest(context);
    if (context.abort.aborted || nextStep(task, sighting, rules, clock.now()).kind !== 'land')
      return this.report(context, sighting);

    const how = { head: sighting.head, squash: task.gate.landing !== undefined, subject: `${title} (#${number})` };
    const merging = forge.merge(number, { ...how, body: messageBody });
    const refusal = await refusalOf(merging);
    if (refusal !== null || (await merging) === 'queued') return { kind: 'acted', refusal };
    const after = (await merging) === 'behind' ? { ...sighting, isBehind: true } : await lookout.look(task, rules);
    return this.report(context, after);
  }

  async note(job: NoteJob): Promise<ResultFor<'note'>> {
    return { kind: 'acted', refusal: await refusalOf(postNote(this.forgeAt(job.issue.place), job)) };
  }

  async readIssue(place: ForgePlace, number: number, trusted: string[]): Promise<ReadIssue> {
    const forge = this.forgeAt(place);
    const issue = await forge.issue(number);
    if (!issue) await forge.rights();
    if (!issue?.isOpen) throw new BadInput(`${place.url}/${place.repo} has no open issue ${number}`);
    return readIssue(forge, issue, trusted);
  }

  /** With the logs that the agent is about to need. */
  private async report(context: ForgeContext, sighting: Sighting): Promise<ResultOf<'looked'>> {
    const [task, rules] = this.latest(context);
    const step = nextStep(task, sighting, rules, this.services.clock.now());
    for (const check of step.kind === 'round' ? step.failures.slice(0, MOST_LOGS) : []) {
      // A log that is lost or endless must not hold up the news.
      const log = await this.forgeOf(task)
        .log(sighting.head, check)
        .then((chunks) => chunks && tellingPart(chunks))
        .catch(() => null);
      check.text = log || check.text;
    }
    const { checks, requests } = sighting;
    return { kind: 'looked', sighting: { ...sighting, ...maskDeep({ checks, requests }, context.mask) } };
  }

  /** The task and its rules as the core has them now. */
  private latest({ task: { id }, task: atStart }: ForgeContext): [Task, ForgeRules] {
    const { engine } = this.services;
    const known = engine.fleet.tasks.get(id);
    const task = known?.pull ? known : atStart;
    return [task, engine.context().rules(task.spec).forge ?? USUAL_FORGE_RULES];
  }

  private forgeOf({ id, gate }: Task): Forge {
    return this.forgeAt(required(gate.forge, `the forge of ${id}`));
  }

  private connection(place: ForgePlace): Connection {
    const { home, settings } = this.services;
    const key = JSON.stringify(place);
    const token = (): Promise<string> => forgeToken(home, settings.current(null), place);
    const sendChange = (outgoing: Outgoing): Promise<Outcome> => exchangeDetached(home, outgoing);
    const connection = this.connections.get(key) ?? connect(place, token, { sendChange });
    this.connections.set(key, connection);
    return connection;
  }
}
