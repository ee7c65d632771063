import { existsSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../support/random.ts';
import { Actor } from './actor.ts';
import { ACTS, clearTheWay, collectGarbage, commitOnTaskBranch, edit, resolveConflict } from './acts.ts';
import { readMoves } from './audit-target.ts';
import type { Checkout } from './checkout.ts';
import type { Daemon } from './daemon.ts';
import type { Ledger, Line } from './ledger.ts';
import { marksInFiles } from './marks.ts';
import type { Run } from './runs.ts';
import type { Shell } from './shell.ts';
import { isInQueueCheck, type Task, type Tasks } from './tasks.ts';
import { Visit } from './visit.ts';

const MOST_ORDERS = 3;
const MOST_TURNS = 150;

export interface Stage {
  random: Random;
  ledger: Ledger;
  daemon: Daemon;
  tasks: Tasks;
  checkout: Checkout;
  repo: string;
  userShell: Shell;
}

/** Chooses the acts of the agents, the checks and the user, one turn at a time, until all tasks are closed. */
export class Player {
  private readonly bases = new Map<string, string[]>();
  /** Closed tasks that the user wants nothing more from. */
  private readonly finished = new Set<string>();
  private readonly outcomes = new Map<string, boolean>();
  private orders = 0;
  /** False while a blocked merge may go on at any moment. */
  private isCalm = true;

  constructor(private readonly stage: Stage) {}

  async play(): Promise<void> {
    const { tasks, random, ledger } = this.stage;
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      const all = await tasks.atRest();
      this.isCalm = all.some(isInQueueCheck) || !all.some(({ state }) => state === 'merging');
      const ready = all.filter((task) => this.hasTurn(task));
      if (ready.length === 0) return;
      const task = random.pick(ready);
      const standing = [task.state, task.run?.role, task.reason, task.detail, task.merged_commit && 'merged'];
      ledger.acts.push(`${task.id}: ${standing.filter(Boolean).join(', ')}`);
      if (random.chance(0.003)) await this.killDaemon();
      await this.playTurn(task);
    }
    throw new Error(`the tasks are still open after ${MOST_TURNS} turns`);
  }

  private hasTurn({ id, state, reason, run }: Task): boolean {
    if (run) return true;
    if (state === 'merging') return !this.isCalm && reason === 'blocked';
    return ['done', 'escalated', 'cancelled'].includes(state) && !this.finished.has(id);
  }

  private playTurn(task: Task): Promise<void> {
    const { run, state } = task;
    if (!run) return state === 'merging' ? this.playBlocked(task) : this.playEnded(task);
    if (!this.bases.has(task.id)) this.bases.set(task.id, marksInFiles(run.dir));
    if (run.role === 'setup') return this.playSetup(task, run);
    return run.role === 'agent' ? this.playAgent(task, run) : this.playCheck(task, run);
  }

  private async playSetup(task: Task, run: Run): Promise<void> {
    await this.maybeActInCheckout(0.2, task);
    this.end(run, this.stage.random.chance(0.75) ? 'exit 0' : 'exit 1');
  }

  private async playAgent(task: Task, run: Run): Promise<void> {
    const { random, tasks } = this.stage;
    const visit = this.visit(run.shell, run.dir, 'agent', task);
    if (visit.hasConflict() && random.chance(0.9)) await visit.perform(resolveConflict);
    const editsFirst = random.chance(0.5);
    if (editsFirst) await visit.perform(edit);
    for (let acts = random.between(0, 3); acts > 0; acts--) {
      await visit.perform(random.pick(ACTS.inWorkspace));
      await this.maybeActInCheckout(0.25, task);
    }
    await this.maybeActInWorkspace(0.1, task, ACTS.inWorkspace);
    if (!editsFirst) await visit.perform(edit);
    await this.maybeActInCheckout(0.4, task);
    if (random.chance(0.04)) await tasks.cancel(task.id);
    else this.end(run, random.chance(0.05) ? 'kill -9 $$' : 'exit 0');
  }

  private async playCheck(task: Task, run: Run): Promise<void> {
    const { random, ledger, tasks, checkout } = this.stage;
    const seen = await run.shell.run('git diff --quiet HEAD -- && git rev-parse HEAD^{tree}');
    const visit = this.visit(run.shell, run.dir, 'check', task);
    const before = ledger.lines.size;
    while (random.chance(0.25)) await visit.perform(random.pick(ACTS.inWorkspace));
    // The workspaces of the queue and of the base are heeler's own. What a check leaves there is nobody's work.
    if (run.dir !== task.worktree)
      for (const mark of [...ledger.lines.keys()].slice(before)) ledger.destroyed.add(mark);
    await this.maybeActInWorkspace(0.15, task, ACTS.besideCheck);
    await this.maybeActInCheckout(0.25, task);
    if (random.chance(0.03)) return tasks.cancel(task.id);
    // Most failures come again when the check is repeated.
    const attempt = `${task.id} ${run.role} ${seen.output}`;
    const fails = random.chance(0.1) ? random.chance(0.3) : (this.outcomes.get(attempt) ?? random.chance(0.15));
    if (!this.outcomes.has(attempt)) this.outcomes.set(attempt, fails);
    if (fails) return this.end(run, 'exit 1');

    if (seen.ok) ledger.passed.add(`${run.role} ${seen.output}`);
    const pass = () => this.passAndAwaitMerge(run);
    if (random.chance(0.02)) return pass().then(() => this.killDaemon());
    if (random.chance(0.3) && !checkout.isOnTaskBranch()) return checkout.race(random.pick(ACTS.duringMerge), pass);
    this.end(run, 'exit 0');
  }

  /** Resolves after a random time, or when heeler first writes in the user's git directory. */
  private async passAndAwaitMerge(run: Run): Promise<void> {
    const { random, repo } = this.stage;
    const [delay, isAimed] = [random.between(0, 200), random.chance(0.5)];
    const watcher = watch(join(repo, '.git'));
    const written = new Promise((resolve) => watcher.once('change', resolve));
    this.end(run, 'exit 0');
    await (isAimed ? Promise.race([written, sleep(1_000)]) : sleep(delay));
    watcher.close();
  }

  private async playBlocked(task: Task): Promise<void> {
    const { random, tasks, checkout } = this.stage;
    if (random.chance(0.1)) return tasks.cancel(task.id);
    if (random.chance(0.2)) await checkout.race(collectGarbage);
    await checkout.race(clearTheWay);
    if (random.chance(0.3) && !checkout.isOnTaskBranch()) await checkout.race(random.pick(ACTS.duringMerge));
    tasks.expectUnblocking();
  }

  private async playEnded(task: Task): Promise<void> {
    const { random, tasks, ledger, repo } = this.stage;
    const isEscalated = task.state === 'escalated';
    const isUnmerged = task.state === 'done' && !task.merged_commit;
    const goesOn = this.orders < MOST_ORDERS && random.chance(isEscalated || isUnmerged ? 0.7 : 0.05);
    if (!goesOn && !isEscalated) return void this.finished.add(task.id);
    for (let acts = 0; acts < 2; acts++) await this.maybeActInWorkspace(0.5, task, ACTS.inWorkspace);
    await this.maybeActInCheckout(0.5, task);
    if (!goesOn) return tasks.cancel(task.id);
    this.orders++;
    if (isEscalated) tasks.order(random.pick(['retry', 'retry', 'accept', 'accept', 'merge'] as const), task.id);
    else if (isUnmerged && random.chance(0.85)) {
      ledger.mergeOrders.set(task.id, readMoves(repo).length);
      tasks.order('merge', task.id);
    } else tasks.order('retry', task.id);
  }

  private async maybeActInCheckout(probability: number, { id }: Task): Promise<void> {
    const { random, checkout } = this.stage;
    if (!random.chance(probability) || !this.isCalm) return;
    const acts = checkout.isOnTaskBranch() ? ACTS.onTaskBranch : ACTS.inCheckout;
    await checkout.perform(random.chance(0.1) ? commitOnTaskBranch(id) : random.pick(acts));
  }

  private async maybeActInWorkspace(probability: number, task: Task, acts): Promise<void> {
    const { random, userShell } = this.stage;
    if (!random.chance(probability) || !task.worktree || !existsSync(task.worktree)) return;
    await this.visit(userShell, task.worktree, 'user', task).perform(random.pick(acts));
  }

  private visit(shell: Shell, dir: string, writer: Line['writer'], { id }: Task): Visit {
    const { ledger, random } = this.stage;
    return new Visit(new Actor(shell, dir, { writer, task: id }, ledger, random), this.bases.get(id) ?? []);
  }

  private end(run: Run, command: string): void {
    this.stage.ledger.acts.push(`  ${command}`);
    run.shell.end(command);
  }

  private killDaemon(): Promise<void> {
    this.stage.ledger.acts.push('kill the daemon');
    return this.stage.daemon.kill();
  }
}
