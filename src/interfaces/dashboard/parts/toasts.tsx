import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Signal, useSignal } from '../data/signal.ts';
import { WithCode } from './labels.tsx';

const SHOWN_MS = { good: 5_000, warn: 15_000, bad: 15_000 };

const toasts = new Signal<{ id: number; text: string; tone: string }[]>([]);
let count = 0;

function dismiss(id: number): void {
  toasts.set(toasts.value.filter((shown) => shown.id !== id));
}

export function dismissToasts(): void {
  toasts.set([]);
}

export function toast(text: string, tone: keyof typeof SHOWN_MS = 'good'): void {
  const id = ++count;
  toasts.set([...toasts.value.filter((shown) => shown.text !== text).slice(-3), { id, text, tone }]);
  setTimeout(dismiss, SHOWN_MS[tone], id);
}

export function Toasts(): ReactNode {
  return (
    <output className="toasts">
      {useSignal(toasts).map(({ id, text, tone }) => (
        <span key={id} className={`toast ${tone}`}>
          <span>
            <WithCode text={text} />
          </span>
          <button type="button" className="icon" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X size={14} />
          </button>
        </span>
      ))}
    </output>
  );
}
