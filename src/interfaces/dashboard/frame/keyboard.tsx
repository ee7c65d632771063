import { flushSync } from 'react-dom';
import { navigate } from 'wouter/use-browser-location';
import { Dialog, dialog } from '../parts/dialog.tsx';
import { askForTask } from './add-task.tsx';
import { PLACES } from './places.ts';

const HELP = {
  '1 – 5': 'Go to a view',
  'j, k': 'Next or previous item',
  Enter: 'Open the task in focus',
  a: 'Acknowledge the notice in focus',
  r: 'Retry the task in focus',
  n: 'New task',
  '/': 'Search the tasks; Enter goes to what is found',
  'Ctrl Enter': 'Send a form',
  '?': 'This list',
};

export function showKeys(): void {
  dialog.set(
    <Dialog title="Keyboard">
      <dl className="facts">
        {Object.entries(HELP).map(([key, meaning]) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Dialog>,
  );
}

/** The items as they stood at the last step, so that the focus can go on from one that has been removed since. */
let last: { items: HTMLElement[]; place: number } = { items: [], place: 0 };

function step(by: 1 | -1): void {
  const items = [...document.querySelectorAll<HTMLElement>('main [data-item]')];
  const current = items.findIndex((item) => item.contains(document.activeElement));
  const place = current < 0 ? resumed(items, by) : Math.max(0, Math.min(items.length - 1, current + by));
  last = { items, place };
  items[place]?.focus();
}

function resumed(items: HTMLElement[], by: 1 | -1): number {
  if (document.activeElement !== document.body) return 0;
  const onward = by > 0 ? last.items.slice(last.place) : last.items.slice(0, last.place + 1).reverse();
  const next = onward.find((item) => item.isConnected);
  return next ? items.indexOf(next) : 0;
}

function press(key: string): void {
  document.activeElement?.closest('[data-item]')?.querySelector<HTMLElement>(`[data-key="${key}"]`)?.click();
}

function search(): void {
  if (location.pathname !== '/tasks') flushSync(() => navigate('/tasks'));
  document.querySelector<HTMLElement>('[type=search]')?.focus();
}

const KEYS: Record<string, () => void> = {
  ...Object.fromEntries(PLACES.map(({ path }, index) => [index + 1, () => navigate(path)])),
  j: () => step(1),
  k: () => step(-1),
  a: () => press('a'),
  r: () => press('r'),
  n: askForTask,
  '/': search,
  '?': showKeys,
};

/** With a Korean or Cyrillic layout, uses the physical key instead of the character. */
function nameOf({ key, code }: KeyboardEvent): string {
  return code.startsWith('Key') && !/^[ -~]$/.test(key) ? code.slice(3).toLowerCase() : key;
}

export function onKey(event: KeyboardEvent): void {
  const target = event.target as Element;
  if (event.key === 'Enter' && target.matches('[data-item]:not(a)')) target.querySelector('a')?.click();
  const isTyping = target.closest('input, textarea, select, dialog');
  const act = KEYS[nameOf(event)];
  if (!act || isTyping || dialog.value || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
}
