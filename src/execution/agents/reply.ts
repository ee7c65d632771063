import type { Signal } from '../../core/watchdog/signal.ts';

/** Far more than a model writes in one reply. */
const LONGEST = 1_000_000;

/** Joins the pieces in which a reply arrives, because masking would miss a secret that is split in two. */
export class Reply {
  text = '';

  add(piece: string): Signal[] {
    if (this.text.length < LONGEST) this.text += piece;
    return [{ type: 'thinking' }];
  }

  end(): Signal[] {
    const { text } = this;
    this.text = '';
    return text ? [{ type: 'said', text }] : [];
  }
}
