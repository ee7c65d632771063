import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../src/platform/system/port.ts';
import { fillAwkwardly, LONG_ID, MARKUP } from '../support/awkward.ts';
import { CHROMIUM, launchBrowser } from '../support/browser.ts';
import { byAttempt, WORK, withModel, world } from '../support/fixtures.ts';
import { isLongRun, longTest, sampled } from '../support/long.ts';
import { Machines } from '../support/machines.ts';
import { bash } from '../support/mock-model.ts';
import { hasPostgres, Postgres } from '../support/postgres.ts';
import { World } from '../support/world.ts';

let browser: Browser;

/** The test fails if the page throws, breaks its own policy or asks anything of another origin. */
async function open(w: World, options: BrowserContextOptions = {}): Promise<Page> {
  const { url } = await w.json('ui', '--no-open');
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  await page.getByText('Live', { exact: true }).waitFor();
  return page;
}

async function visit(page: Page, path: string): Promise<void> {
  // Moving inside the page costs far less than loading it again.
  await page.evaluate((to) => history.pushState(null, '', to), path);
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(resolve)));
  await page.locator('h1').waitFor();
  await expect.poll(() => page.getByLabel('Loading').count()).toBe(0);
}

const text = (page: Page, selector = 'main') => expect.poll(() => page.locator(selector).innerText());
const button = (within: Pick<Page, 'getByRole'>, name: string) => within.getByRole('button', { name, exact: true });

describe.skipIf(!CHROMIUM)('in Chromium', () => {
  beforeAll(async () => {
    browser = await launchBrowser();
    return () => browser.close();
  });

  test('notices come live, and are dealt with in place', async () => {
    const w = world({ gate: { max_failures: 1 } });
    const page = await open(w);
    await text(page).toContain('Nothing waits for a decision');
    const check = 'test -e good || { echo "good is missing"; exit 1; }';
    w.script('fixed', byAttempt(WORK, 'touch good'));
    await w.plan(
      'add',
      ['fixed', 'taken', 'dropped', 'seen'].map((id) => ({ id, prompt: `do ${id}`, check })),
    );
    await expect.poll(() => page.title()).toBe('(4) Needs you · heeler');
    await text(page, '[aria-label=fixed]').toContain('good is missing');

    const act = async (id: string, name: string, note?: string) => {
      await button(page.getByLabel(id, { exact: true }), name).click();
      if (note) await page.getByLabel('Note for the agent').fill(note);
      await button(page, `${name} task`).click();
      await page.getByRole('dialog').waitFor({ state: 'detached' });
    };
    await button(page.getByLabel('seen', { exact: true }), 'Accept').click();
    await w.heeler('retry', 'seen');
    await w.ended('seen');
    await button(page, 'Accept task').click();
    await text(page, 'dialog [role=alert]').toContain('seen has moved on since you looked');
    await page.keyboard.press('Escape');
    await act('fixed', 'Retry', 'Create the file good.');
    await act('taken', 'Accept');
    await act('dropped', 'Cancel');
    await button(page.getByLabel('seen', { exact: true }), 'Acknowledge').click();
    await text(page).toContain('1 task still escalated');
    await act('fixed', 'Merge');

    expect(w.read('fixed.2.prompt')).toContain('Create the file good.');
    expect(w.filesIn('main')).toContain('good');
    expect((await w.json('ls')).map(({ state, overall }) => `${state} ${overall}`)).toEqual([
      'done PASS',
      'done ACCEPTED',
      'cancelled ESCALATE',
      'escalated ESCALATE',
    ]);
    await text(page, '[aria-label=fixed]').toMatch(/Passed\s+Merged/);
    await text(page, '[aria-label="By repository"]').toContain('1 merged, 1 done but not merged');
    await button(page, 'Acknowledge these 2').click();
    await expect.poll(() => w.json('inbox')).toEqual([]);
  });

  test('a task is added, followed and acknowledged by keyboard, and a refusal loses no typing', async () => {
    const w = world();
    w.script('typed', `echo first words; gate go; echo second words; gate end; ${WORK}`);
    const page = await open(w);
    await page.keyboard.press('n');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.type('Join 1 and 2');
    await page.getByLabel(/^Id/).fill('../typed');
    await page.keyboard.press('Control+Enter');
    await text(page, 'dialog [role=alert]').toContain('is not safe');
    await page.getByLabel(/^Id/).fill('typed');
    await page.getByLabel('Merge when it passes').check();
    await page.keyboard.press('Escape');
    await page.reload();
    await button(page, 'New task').click();
    await page.keyboard.press('Control+Enter');
    await text(page, 'dialog [role=alert]').toMatch(/^“Merge when it passes” is refused.*give “Its own checks”/);
    await page.getByLabel('Merge when it passes').uncheck();
    await page.keyboard.press('Control+Enter');
    await text(page, 'h1').toBe('Join 1 and 2');

    await page.keyboard.press('2');
    await text(page, '[aria-label="At work"]').toMatch(/first words[\s\S]*unknown/);
    await visit(page, '/tasks/typed/conversation');
    await text(page).toContain('first words');
    w.open('go');
    await text(page).toContain('first words\nsecond words');
    w.open('end');
    await text(page).toContain('Unchecked');

    await page.keyboard.press('1');
    await page.getByLabel('typed', { exact: true }).waitFor();
    await page.keyboard.type('ja');
    await expect.poll(() => w.json('inbox')).toEqual([]);
    await page.keyboard.type('/absent');
    await text(page).toContain('No task matches');
    await page.reload();
    expect(await page.getByRole('searchbox').inputValue()).toBe('absent');

    await w.heeler('pause');
    w.write({ 'TODO.md': '- [ ] absent one\n- [ ] absent two\n' });
    await button(page, 'Add a plan').click();
    await page.getByLabel(/^File/).fill('TODO.md');
    await button(page, 'Preview').click();
    await text(page, 'dialog').toContain('2 tasks would be added');
    await button(page, 'Add its tasks').click();
    await page.getByRole('link', { name: 'absent two' }).click();
    await button(page, 'Cancel the plan').click();
    await button(page, 'Cancel its tasks').click();
    await text(page, '.toasts').toContain('2 tasks of the plan cancelled');
  });

  test("Claude Code's question wants an answer, and it gets that and a message as they were written", async () => {
    const w = world({ permissions: 'shell' });
    w.env.POSTGRES_PASSWORD = 'postgres';
    const [answer, message] = ['Use postgres.', 'It is at postgres://app:s3cr3t-pw@db/app'];
    const model = await withModel(w, [
      bash('heeler blocked "Which one?"'),
      { text: 'I have asked.' },
      bash('echo x >x.txt; until [ -e "$OUT/go" ]; do sleep 0.1; done'),
      { text: 'Wrote pkg/__init__.py in 3~5 steps.' },
    ]);
    await w.plan('add', [
      { id: 'asking', prompt: 'do asking', agent: 'claude' },
      { id: 'behind', prompt: 'do behind', after: 'asking' },
    ]);
    const page = await open(w);
    await button(page, 'Acknowledge').click();
    await text(page).toContain('1 task still escalated');
    await text(page).not.toContain('Nothing waits');
    await visit(page, '/tasks/behind');
    await text(page).not.toMatch(/unknown|History/);
    await visit(page, '/tasks?q=behind');
    await text(page, '[data-name=Cost]').toBe('none');

    await visit(page, '/tasks/asking');
    await button(page, 'Answer').click();
    await button(page, 'Send the answer').click();
    await page.getByLabel('Your answer').fill(answer);
    await page.keyboard.press('Escape');
    await button(page, 'Answer').click();
    await button(page, 'Send the answer').click();
    await text(page).toContain('x.txt; until');
    await button(page, 'Message').click();
    await page.getByRole('textbox').fill(message);
    await button(page, 'Send').evaluate((send: HTMLElement) => [send.click(), send.click()]);
    await text(page, '.toasts').toContain('gets it after its next tool call');
    await expect.poll(() => readdirSync(join(w.home, 'jobs'), { recursive: true }).join()).toContain('.unread');
    w.open('go');
    await text(page, '[aria-label=Attempts]').toMatch(/Asked a question.*Which one\?.*Unchecked.*resumed/s);
    for (const part of ['I have asked.', answer, message]) expect(model.requests[3]).toContain(part);
    const { messages, cost_usd } = await w.show('asking');
    expect(messages.map(({ text }) => text)).toEqual([answer, 'It is at postgres://app:[masked]@db/app']);
    expect(cost_usd).toBeGreaterThan(0);
    await text(page, '[aria-label=Details]').toContain(`$${cost_usd.toFixed(4)}`);
    await visit(page, '/tasks/asking/conversation');
    await text(page).toMatch(/Bash heeler blocked.*I have asked.*Wrote pkg\/__init__\.py in 3~5 steps/s);
  });

  test('keys lead from a notice or a search to its task, in any layout', async () => {
    const w = world();
    for (const id of ['first', 'second', 'third', 'fourth']) await w.run(id);
    const page = await open(w);
    await page.getByLabel('first', { exact: true }).waitFor();
    await page.dispatchEvent('body', 'keydown', { key: 'ㅓ', code: 'KeyJ' });
    await page.keyboard.press('Enter');
    await text(page, 'h1').toBe('do first');

    await page.keyboard.type('/first\n');
    await text(page, ':focus').toContain('do first');
    await page.keyboard.press('/');
    for (const key of ['Escape', 'Escape', '2']) await page.keyboard.press(key);
    await text(page, 'h1').toBe('Fleet');

    // Two rows go while the focus is on the second, and the next step must not skip the third.
    await visit(page, '/');
    await page.getByLabel('first', { exact: true }).focus();
    await page.keyboard.type('aja');
    await text(page, '[aria-label=Done]').not.toMatch(/do first|do second/);
    await page.keyboard.press('j');
    await text(page, ':focus').toContain('do third');
  });

  longTest('more windows than the browser has connections all stay live', async () => {
    const w = world();
    await w.add('t', `echo first words; gate go; echo second words; gate end; ${WORK}`);
    const first = await open(w);
    const pages = [first];
    while (pages.length < 5) pages.push(await first.context().newPage());
    for (const page of pages) {
      await page.goto(new URL('/tasks/t/conversation', first.url()).href);
      await text(page).toContain('first words');
    }
    w.open('go');
    for (const page of pages) await text(page).toMatch(/(?<!words\n)first words\nsecond words(?!\nsecond)/);
    w.open('end');
    for (const page of pages) await text(page).toContain('Unchecked');
  });

  test('it says when the daemon is away, catches up when it is back, and locks without a link', async () => {
    const w = world();
    await w.add('t', `gate go; ${WORK}`);
    const page = await open(w);
    expect(page.url()).not.toContain('token');
    await text(page, '[aria-label="At work"]').toContain('do t');
    await w.heeler('down');
    await text(page, '[role=alert]').toContain('The daemon does not answer');
    await text(page, '[aria-label="At work"]').toContain('do t');
    await page.keyboard.press('5');
    w.open('go');
    await w.heeler('up');
    await text(page).toContain('Outcomes by day');
    await page.keyboard.press('1');
    await text(page, '[aria-label=Done]').toContain('do t');
    expect(await page.getByRole('alert').count()).toBe(0);

    const tab = await page.context().newPage();
    await tab.goto(new URL('/tasks/absent', page.url()).href);
    await text(tab).toContain('there is no task "absent"');
    await w.heeler('ui', '--revoke');
    await tab.reload();
    await text(tab).toContain('This browser has no valid link');
    w.write({ browser: '#!/bin/sh\necho "$1" >"$OUT/opened"\n' }, w.out);
    await w.start(['ui'], { env: { BROWSER: join(w.out, 'browser') } }).outcome;
    await expect.poll(() => w.read('opened')).not.toBe('');
    await tab.goto(w.read('opened').trim().replace('/#', '/tasks/absent#'));
    await tab.getByText('Live', { exact: true }).waitFor();
  });

  test.runIf(hasPostgres && isLongRun)("one host's page shows and controls the work of another", async () => {
    const postgres = new Postgres(await freePort());
    onTestFinished(() => postgres.destroy());
    const fleet = new Machines(postgres.createDatabase(), ['near', 'far']);
    onTestFinished(() => fleet.destroy());
    const [near, far] = await fleet.up();
    near.script('t', 'echo "hello from $WHERE"; echo draft >draft.txt; gate go; echo goodbye');
    const page = await open(near);
    await button(page, 'New task').click();
    await page.getByLabel('What should be done?').fill('Work far away');
    await page.getByLabel(/^Id/).fill('t');
    await page.getByLabel(/^Host/).selectOption('far');
    await button(page, 'Add task').click();
    await text(page, '[aria-label=Attempts]').toContain('scripted at far');
    await visit(page, '/fleet');
    await text(page, '[aria-label="At work"]').toContain('hello from far');
    await button(page, 'Drain far').click();
    await text(page, '[aria-label=Hosts]').toMatch(/far\s+Draining\s+1 of 4 running/);
    await visit(page, '/tasks/t/diff');
    await text(page).toContain('draft.txt');
    await visit(page, '/tasks/t/conversation');
    near.open('go');
    await text(page).toMatch(/hello from far\ngoodbye/);
    await visit(page, '/tasks?q=AWAY&state=done');
    await text(page).toContain('Work far away');
    for (const path of ['/timeline', '/trends']) {
      await visit(page, path);
      await text(page).toContain('Unchecked');
    }
    await visit(page, '/');
    await text(page, '[aria-label=Done]').toContain('Work far away');
    await far.heeler('ack', 't');
    await text(page).not.toContain('Work far away');
  });

  describe('with awkward data', () => {
    let w: World;
    beforeAll(() => {
      w = new World();
      return fillAwkwardly(w);
    });
    afterAll(() => w.destroy());

    const VIEWS: Record<string, (string | RegExp)[]> = {
      '/': [`Which database? ${MARKUP}`, /It holds up\s+behind/, 'other is paused', /goes on in (3h|2h 59m)/],
      '/fleet': ['Paused: usage limit', 'paused: usage limit', 'waits for hostile', LONG_ID],
      '/timeline': ['Running', 'Asked or escalated'],
      '/tasks': [MARKUP, 'unknown', '$1234.50'],
      '/trends': ['Process gone', 'Reported cost', 'unknown'],
      '/tasks/hostile': [`${MARKUP} bold red ^[]0;title^G <U+202E>esrever`, 'after hostile'],
      '/tasks/hostile/conversation': [`Bash git commit -m '${MARKUP}'`, '![pixel](http://127.0.0.1:1/pixel.png)'],
      '/tasks/hostile/diff': [
        `${MARKUP}^M`,
        '^[[8mhidden',
        '<b>한글 "file".txt',
        'binary',
        'README.md → READ_ME.md',
        'No newline at end of file',
        /5 files\s+\+6,003/,
      ],
      '/tasks/hostile/report': ['Unresolved issues', MARKUP],
      '/tasks/hostile/audit': [`git commit -m '${MARKUP}'`],
    };

    test.each(
      sampled([
        ['light, on a desk', { colorScheme: 'light', viewport: { width: 1280, height: 800 } }],
        ['dark, on a phone', { colorScheme: 'dark', viewport: { width: 360, height: 740 } }],
      ] as const),
    )('every view shows text as text, fits and is accessible: %s', { timeout: 180_000 }, async (_, options) => {
      const page = await open(w, options);
      await page.evaluate(axe.source);
      const faultsOf = async (name: string) => {
        const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
        const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
        const state = await page.evaluate(() => ({
          ran: 'ran' in window,
          planted: document.querySelectorAll('main :is(img, script, b, a[href^=javascript])').length,
          overflow: Math.max(0, document.documentElement.scrollWidth - innerWidth),
        }));
        expect.soft([name, found, state]).toEqual([name, [], { ran: false, planted: 0, overflow: 0 }]);
      };
      for (const [path, expected] of Object.entries(VIEWS)) {
        await visit(page, path);
        for (const part of expected) await text(page).toMatch(part);
        await faultsOf(path);
      }
      await button(page, 'New task').click();
      await faultsOf('the form');
    });

    test("the timeline names each attempt's fate in the trends' colours, and leads to its steps", async () => {
      const page = await open(w);
      await visit(page, '/timeline');
      const tone = await page.getByRole('listitem').filter({ hasText: 'Limit or outage' }).getAttribute('class');
      await visit(page, '/trends');
      expect(await page.getByRole('listitem').filter({ hasText: 'Usage limit' }).getAttribute('class')).toBe(tone);
      await visit(page, '/timeline');
      expect(await page.getByRole('img', { name: /escalated: / }).count()).toBe(2);
      expect(await page.getByTitle(/^Checking from/).count()).toBe(2);
      const bars = page.getByRole('link', { name: /^crashy\.\d on/ });
      const fates = await bars.evaluateAll((all) =>
        all.map((bar) => [bar.textContent, getComputedStyle(bar).backgroundColor]),
      );
      expect(fates.map(([fate]) => fate)).toEqual(['Process gone', 'Crashed', 'Passed']);
      expect(fates[0][1]).not.toBe(fates[2][1]);
      await bars.nth(1).press('Enter');
      await text(page).toContain(MARKUP);
      expect(await page.getByLabel('Attempt').inputValue()).toBe('crashy.2');
    });
  });
});
