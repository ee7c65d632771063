import { type Input, type Method, OPERATIONS, type Operation, type Output } from '../../contract/operations.ts';
import { BadInput } from '../../core/errors.ts';
import { validate } from '../../platform/config/validate.ts';
import { accept, cancel, check, merge, retry, retryAll, tell } from './act.ts';
import { add, addPlan } from './add.ts';
import { audit } from './audit.ts';
import { type Call, refuseWorker } from './call.ts';
import { claim } from './claim.ts';
import { pause, resume, stop } from './control.ts';
import { diff, diffFiles } from './diff.ts';
import { gc } from './gc.ts';
import { hook } from './hook.ts';
import { drain } from './hosts.ts';
import { ack, inbox, tryChannels } from './inbox.ts';
import { issues } from './issues.ts';
import { list, listRows, watchList } from './list.ts';
import { dashboardAddress, hookAddress, revokeDashboards } from './listen.ts';
import { deaths, logs, report, show } from './look.ts';
import { close, open } from './open.ts';
import { awaitNotices } from './orchestrator.ts';
import { activity } from './overview/activity.ts';
import { attention } from './overview/attention.ts';
import { diffStart, logPage } from './overview/excerpts.ts';
import { browse, chain } from './overview/history.ts';
import { inboxSummary } from './overview/summary.ts';
import { timeline } from './overview/timeline.ts';
import { cancelPlan } from './plan.ts';
import { repos } from './repos.ts';
import { revert } from './revert.ts';
import type { Services } from './services.ts';
import { stats } from './stats.ts';
import { status } from './status.ts';
import { tryGate } from './try-gate.ts';
import { results, wait } from './wait.ts';

type Handler<Name extends Method> = (
  services: Services,
  input: Input<Name>,
  call: Call,
) => Output<Name> | Promise<Output<Name>>;

const handlers: { [Name in Method]: Handler<Name> } = {
  ...{ accept, cancel, merge, retry, retryAll, tell, add, addPlan, claim, hook },
  ...{ check, revert, open, close },
  ...{ ack, awaitNotices, inbox, tryChannels, tryGate, results, wait },
  ...{ dashboardAddress, hookAddress, revokeDashboards, drain, gc, pause, resume, stop },
  ...{ deaths, diff, list, listRows, logs, report, show, stats, status, watchList },
  ...{ activity, attention, browse, chain, diffStart, logPage, timeline, audit, auditOfTask: audit },
  ...{ cancelPlan, diffFiles, inboxSummary, issues, repos },
  session: (_services, _input, { cwd }) => ({ dir: cwd }),
};

function isMethod(name: string): name is Method {
  return Object.hasOwn(OPERATIONS, name);
}

/** The only way to run an operation. It checks who calls, and what they give. */
export async function invoke<Name extends Method>(
  services: Services,
  method: Name,
  params: unknown,
  call: Call,
): Promise<Output<Name>> {
  const { access, input, does = `call ${method}` }: Operation = OPERATIONS[method];
  if (access === undefined) await refuseWorker(services, call, does);
  else if (access === 'unconfined' && call.confined) await refuseWorker(services, call, `${does} while it is confined`);
  const given = validate(input, params, '', ': ');
  return handlers[method](services, given as Input<Name>, { ...call, revision: given.revision as string | undefined });
}

/** Answers a request on the socket. */
export async function handle(services: Services, method: string, params: unknown, call: Call): Promise<unknown> {
  if (!isMethod(method)) throw new BadInput(`this daemon has no method "${method}"`);
  // A worker has nobody to try again for it, so its claim outwaits a database that is away.
  if (method !== 'stop') await services.hosts.catchUp(method === 'claim' ? call.closed : null);
  return invoke(services, method, params, call);
}
