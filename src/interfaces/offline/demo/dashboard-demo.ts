import { setTimeout as sleep } from 'node:timers/promises';
import type { Status } from '../../../contract/views.ts';
import { openInBrowser } from '../browser.ts';
import { SHOP } from './agents.ts';
import type { Stage } from './stage.ts';

const PLAN = [
  { id: 'rounding', team: 'shop', prompt: 'Round totals to the nearest cent' },
  { id: 'flaky', team: 'shop', prompt: 'Fix the flaky cart test', merge: true },
  { id: 'discount', team: 'shop', prompt: 'Give a discount on bulk orders', merge: true },
  { id: 'manual', team: 'docs', prompt: 'Write the manual' },
  { id: 'translate', team: 'docs', prompt: 'Translate the manual into Korean', agent: 'translator', after: 'manual' },
  { id: 'invoices', team: 'shop', prompt: 'Print rounded totals on invoices', after: 'rounding' },
  { id: 'coupons', team: 'shop', prompt: 'Let coupons stack with the discount', after: 'discount' },
];

const CHORES = [
  ['shop', 'Cache the price list'],
  ['docs', 'Describe the refund rules'],
  ['shop', 'Reject negative quantities'],
  ['shop', 'Log slow checkouts'],
  ['docs', 'Write the release notes'],
] as const;

const AT_WORK = 4;
const MOST_CHORES = 50;

/** Keeps a scripted fleet at work behind the dashboard. It never returns. */
export async function playDashboardDemo(stage: Stage, open: boolean): Promise<never> {
  await stage.build({ ...SHOP, '../plan.json': JSON.stringify({ tasks: PLAN }) });
  await stage.json('add', '--plan', '../plan.json');
  const { url, launch_url } = await stage.client().call('dashboardAddress', { withTicket: open });
  stage.say(`Scripted agents are at work on a scratch repository. Ctrl-C ends them and removes it.\n\n${url}`);
  const fault = launch_url && openInBrowser(launch_url, process.env);
  if (fault) stage.say(`\n${fault}`);
  for (let added = 0; added < MOST_CHORES; await sleep(2_000)) {
    const { running = 0, queued = 0 } = (await stage.json<Status>('status')).tasks;
    if (running + queued >= AT_WORK) continue;
    const [team, prompt] = CHORES[added++ % CHORES.length] ?? CHORES[0];
    await stage.json('add', prompt, '--team', team, '--id', `chore-${added}`, '--merge');
  }
  for (;;) await sleep(3_600_000);
}
