import { useQuery } from '@tanstack/react-query';
import { Keyboard, Monitor, Moon, Plus, Sun } from 'lucide-react';
import { type ReactNode, useEffect, useLayoutEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { connection } from '../data/connection.ts';
import { queries } from '../data/queries.ts';
import { useSignal } from '../data/signal.ts';
import { useRepo } from '../parts/filters.tsx';
import { pageTitle } from '../parts/layout.tsx';
import { AT_WORK } from '../text/states.ts';
import { number, sum } from '../text/words.ts';
import { askForTask } from './add-task.tsx';
import { showKeys } from './keyboard.tsx';
import { PLACES } from './places.ts';

const CONNECTIONS = {
  connecting: ['Connecting', 'quiet'],
  live: ['Live', 'good'],
  lost: ['Offline', 'bad'],
  locked: ['Locked', 'bad'],
};

const THEMES = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
};

function ThemeButton(): ReactNode {
  const [theme, setTheme] = useState(localStorage.getItem('heeler theme') ?? 'system');
  const { icon: Icon, next } = THEMES[theme as keyof typeof THEMES] ?? THEMES.system;
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem('heeler theme', theme);
  }, [theme]);
  const label = `Theme: ${theme}`;
  return (
    <button type="button" className="icon" aria-label={label} title={label} onClick={() => setTheme(next)}>
      <Icon size={16} />
    </button>
  );
}

export function Sidebar(): ReactNode {
  const [location] = useLocation();
  const { data: status } = useQuery(queries.status());
  const repo = useRepo();
  const [words, tone] = CONNECTIONS[useSignal(connection)];
  const [title, open] = [useSignal(pageTitle), status?.open_notices ?? 0];
  useEffect(() => {
    document.title = `${open > 0 ? `(${open}) ` : ''}${title ? `${title} · ` : ''}heeler`;
  }, [title, open]);
  const counts: Record<string, number> = {
    '/': open,
    '/fleet': sum(status?.tasks ?? {}, AT_WORK),
  };
  return (
    <header className="sidebar">
      <Link href="/" className="brand">
        <img src="/assets/icon.svg" alt="" width={26} height={26} /> heeler
      </Link>
      <button type="button" className="primary new-task" onClick={askForTask}>
        <Plus size={15} /> New task
      </button>
      <nav aria-label="Views">
        {PLACES.map(({ path, name, icon: Icon }) => (
          <Link
            key={path}
            href={repo ? `${path}?${new URLSearchParams({ repo })}` : path}
            aria-current={`/${location.split('/')[1]}` === path ? 'page' : undefined}
          >
            <Icon size={17} />
            <span>{name}</span>
            {Boolean(counts[path]) && (
              <span className={path === '/' ? 'count urgent' : 'count'}>{number(counts[path] ?? 0)}</span>
            )}
          </Link>
        ))}
      </nav>
      <div className="tools">
        <span role="status" className={`dot ${tone}`}>
          {words}
        </span>
        <button type="button" className="icon extra" aria-label="Keyboard" title="Keyboard (?)" onClick={showKeys}>
          <Keyboard size={16} />
        </button>
        <ThemeButton />
      </div>
    </header>
  );
}
