import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import type { Browser, Page } from 'playwright-core';
import { launchBrowser } from '../test/support/browser.ts';
import { openApi } from '../test/support/http.ts';
import type { World } from '../test/support/world.ts';
import { inWorld } from './agent.ts';
import { eventually, type Figure, now, under } from './measure.ts';
import { storeCopies } from './search.ts';

const [STORED, RUNNING, OPEN_NOTICES, ROUNDS] = [100_000, 200, 100, 15];

const FILES = 5_000;

/** A notice for each stored copy. */
const NOTICES = `
  insert into notices (seq, kind, subject, task_id, state, text, created_at)
    select 1000000 - tasks.seq, kind, 'task:' || id, id, iif(-tasks.seq <= ${OPEN_NOTICES}, 'delivered', 'acked'), text, created_at
    from tasks, notices where tasks.seq < 0 and task_id = 'seed'`;

/** The time at which a page first draws an element that holds the text, as the page itself sees it. */
function drawn(page: Page, selector: string, text = '', isThere = true): Promise<number> {
  const look = `[...document.querySelectorAll(${JSON.stringify(selector)})].some((it) => it.textContent.includes(${JSON.stringify(text)}))`;
  return page.evaluate(`new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(${JSON.stringify(`gave up waiting for ${selector} ${text}`)})), 30_000);
    const frame = () => ${look} === ${isThere} ? setTimeout(() => resolve(performance.timeOrigin + performance.now())) : requestAnimationFrame(frame);
    requestAnimationFrame(frame);
  })`);
}

/** From the start of the navigation, in a new profile with nothing in its cache. */
async function opening(browser: Browser, url: string, selector: string, text = ''): Promise<number[]> {
  const samples: number[] = [];
  for (let round = 0; round < 7; round++) {
    const page = await browser.newPage();
    await page.goto(url, { waitUntil: 'commit' });
    samples.push((await drawn(page, selector, text)) - (await page.evaluate<number>('performance.timeOrigin')));
    await page.close();
  }
  return samples;
}

async function crowd(w: World): Promise<void> {
  await w.run('seed');
  await w.heeler('down');
  await storeCopies(w, STORED);
  const database = new DatabaseSync(join(w.home, 'heeler.db'));
  database.exec(NOTICES);
  database.close();
  await w.run(
    'loud',
    'yes "a line of output, as a build or a test run prints it" | head -c 100000000; echo; echo the end',
    '--read-only',
  );
  w.script('default', 'while echo working; do sleep 10; done');
  await w.plan(
    'add',
    Array.from({ length: RUNNING + ROUNDS }, (_, n) => ({ id: `busy${n}`, prompt: `Keep busy ${n}` })),
  );
  await eventually(() => w.lines('starts').filter((name) => name.startsWith('busy')).length === RUNNING);
}

export function diff({ size = FILES }): Promise<Figure[]> {
  return inWorld({ agent: 'scripted' }, async (w) => {
    await w.run('wide', `for n in $(seq ${size}); do seq $n $((n + 20)) >"file$n.txt"; done`);
    const { address } = await openApi(w);
    const browser = await launchBrowser();
    const url = address.url.replace('/#', '/tasks/wide/diff#');
    try {
      const name = `The dashboard's list of a diff of ${size.toLocaleString('en')} files`;
      const lastGroup = `.files > .files:nth-child(${Math.ceil(size / 50)})`;
      return [
        under(1_000, 'ms', `${name}: its first screen`, await opening(browser, url, '.file')),
        under(1_000, 'ms', `${name}: every row`, await opening(browser, url, lastGroup)),
      ];
    } finally {
      await browser.close();
    }
  });
}

export function dashboard(): Promise<Figure[]> {
  return inWorld({ agent: 'scripted', concurrency: RUNNING, retention: '365d' }, async (w) => {
    await crowd(w);
    const { address, ask } = await openApi(w);
    const at = (path: string) => address.url.replace('/#', `${path}#`);
    const browser = await launchBrowser();

    /** From sending the request, on another connection, to the page's drawing of its effect. */
    const changing = async (path: string, selector: string, change: (round: number) => [string, object, string]) => {
      const page = await browser.newPage();
      await page.goto(at(path));
      const samples: number[] = [];
      for (let round = 1; round <= ROUNDS; round++) {
        const [route, body, text] = change(round);
        await drawn(page, selector, text);
        await sleep(500);
        const [gone, start] = [drawn(page, selector, text, false), now()];
        assert.equal((await ask(route, { body })).status, 200);
        samples.push((await gone) - start);
      }
      await page.close();
      return samples;
    };

    try {
      const scale = 'with 100,000 tasks stored and 200 running';
      return [
        under(1_000, 'ms', `The dashboard's first view, ${scale}`, await opening(browser, at('/'), '.success button')),
        under(1_000, 'ms', 'Its Fleet view, likewise', await opening(browser, at('/fleet'), 'td', 'busy199')),
        under(1_000, 'ms', 'Its timeline, likewise', await opening(browser, at('/timeline'), '.bar')),
        under(
          1_000,
          'ms',
          'A search of all the tasks, likewise',
          await opening(browser, at('/tasks?q=old99999'), 'td', 'old99999'),
        ),
        under(
          1_000,
          'ms',
          'The log of a task that printed 100 MB',
          await opening(browser, at('/tasks/loud/conversation'), '.step', 'the end'),
        ),
        under(
          200,
          'ms',
          `An acknowledgement to its showing on the page, ${scale}`,
          await changing('/', '.success', (round) => [
            '/api/notices/ack',
            { ids: [`old${round}`] },
            `old${round}reposcripted`,
          ]),
        ),
        under(
          200,
          'ms',
          'Cancelling a queued task to its showing in the Fleet view, likewise',
          await changing('/fleet', 'td .id', (round) => [
            `/api/tasks/busy${RUNNING - 1 + round}/cancel`,
            {},
            `busy${RUNNING - 1 + round}`,
          ]),
        ),
      ];
    } finally {
      await browser.close();
    }
  });
}
