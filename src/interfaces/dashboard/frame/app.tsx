import { Compass, KeyRound } from 'lucide-react';
import { type ReactNode, Suspense, useEffect, useRef } from 'react';
import { Route, Switch, useLocation } from 'wouter';
import { clock, connection } from '../data/connection.ts';
import { useSignal } from '../data/signal.ts';
import { Boundary } from '../parts/boundary.tsx';
import { Dialogs } from '../parts/dialog.tsx';
import { Alert, Empty, Loading, PageHead } from '../parts/layout.tsx';
import { lazyPart } from '../parts/lazy.ts';
import { Toasts } from '../parts/toasts.tsx';
import { dateAndTime } from '../text/words.ts';
import { Fleet } from '../views/fleet.tsx';
import { NeedsYou } from '../views/needs-you.tsx';
import { TaskPage } from '../views/task/task-page.tsx';
import { Tasks } from '../views/tasks.tsx';
import { Timeline } from '../views/timeline.tsx';
import { onKey } from './keyboard.tsx';
import { Sidebar } from './sidebar.tsx';

const Trends = lazyPart(() => import('../views/trends.tsx'));

export function App(): ReactNode {
  return useSignal(connection) === 'locked' ? <Locked /> : <Dashboard />;
}

function Locked(): ReactNode {
  return (
    <main className="locked">
      <h1>heeler</h1>
      <Empty icon={KeyRound} title="This browser has no valid link">
        Run <code>heeler ui</code> in a terminal to open the dashboard.
      </Empty>
    </main>
  );
}

function Dashboard(): ReactNode {
  const [location] = useLocation();
  const isLost = useSignal(connection) === 'lost';
  const main = useRef<HTMLElement>(null);
  // A task's tabs are one page.
  const page = location.split('/').slice(0, 3).join('/');
  const shown = useRef(page);
  useEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [page]);
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);

  return (
    <>
      <a href="#main" className="skip">
        Skip to the content
      </a>
      <Sidebar />
      <main id="main" ref={main} tabIndex={-1}>
        {isLost && (
          <div className="offline">
            <Alert
              tone="warn"
              text={`The daemon does not answer. This is how things stood at ${dateAndTime(clock.value)}. The page reconnects by itself; \`heeler up\` starts a daemon that was stopped.`}
            />
          </div>
        )}
        <Boundary key={page} instead={<Alert text="This view could not be shown. Reload the page." />}>
          <Suspense fallback={<Loading />}>
            <Switch>
              <Route path="/" component={NeedsYou} />
              <Route path="/fleet" component={Fleet} />
              <Route path="/timeline" component={Timeline} />
              <Route path="/tasks" component={Tasks} />
              <Route path="/tasks/:id/:tab?">{({ id, tab }) => <TaskPage id={id} tab={tab} />}</Route>
              <Route path="/trends" component={Trends} />
              <Route>
                <PageHead title="Not found" />
                <Empty icon={Compass} title="There is no such page" />
              </Route>
            </Switch>
          </Suspense>
        </Boundary>
      </main>
      <Dialogs />
      <Toasts />
    </>
  );
}
