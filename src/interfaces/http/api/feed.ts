import { randomBytes } from 'node:crypto';
import type { Engine } from '../../../app/engine.ts';
import type { ChangeView } from '../../../contract/views.ts';
import { noticeId } from '../../../core/ids.ts';
import { stateOf } from '../../../core/task/phase.ts';

const KEPT_CHARACTERS = 1024 * 1024;

export interface FeedEvent {
  id: string;
  data: string;
}

/** The latest changes, numbered, so that a reader can go on from where it broke off. */
export class Feed {
  /** Distinguishes this daemon's event ids from those of an earlier daemon. */
  private readonly epoch = randomBytes(4).toString('hex');
  private readonly kept: FeedEvent[] = [];
  private characters = 0;
  private count = 0;

  constructor(engine: Pick<Engine, 'onChange'>) {
    engine.onChange(({ tasks, notices }) =>
      this.add({
        tasks: tasks.map((task) => ({ id: task.id, state: stateOf(task) })),
        notices: notices.map(({ seq }) => noticeId(seq)),
      }),
    );
  }

  get latest(): string {
    return `${this.epoch}-${this.count}`;
  }

  /** Null if the events since that one are not all here. */
  after(id: string): FeedEvent[] | null {
    const [, epoch, number] = /^(\w+)-(\d+)$/.exec(id) ?? [];
    const missed = this.count - Number(number);
    const isKept = epoch === this.epoch && missed >= 0 && missed <= this.kept.length;
    return isKept ? this.kept.slice(this.kept.length - missed) : null;
  }

  private add(change: ChangeView): void {
    const data = JSON.stringify(change);
    this.count += 1;
    this.kept.push({ id: this.latest, data });
    this.characters += data.length;
    while (this.characters > KEPT_CHARACTERS && this.kept.length > 1)
      this.characters -= this.kept.shift()?.data.length ?? 0;
  }
}
