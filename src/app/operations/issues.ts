import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Input, Output } from '../../contract/operations.ts';
import { BadInput, Refusal } from '../../core/errors.ts';
import { type IssueWatch, repositoryOf } from '../../core/forge/issue.ts';
import type { ForgePlace } from '../../core/forge/pull.ts';
import { mergeFault } from '../../core/task/actions.ts';
import type { IssueText } from '../../core/text/issue.ts';
import { checkoutRoot } from '../../platform/git/repository.ts';
import { digest, readJson, writeJson } from '../../platform/system/files.ts';
import type { Environment } from '../../platform/system/home.ts';
import { addEntries } from './add.ts';
import { sourceOf } from './admission.ts';
import { type Call, internalCall, taskEnvironment } from './call.ts';
import { draftTask } from './draft.ts';
import { withFleetAgents } from './hosts.ts';
import { entryOfIssue, forgeOfSite } from './issue-entry.ts';
import type { Services, Uses } from './services.ts';
import { surveySite } from './site.ts';

/** Starts or ends the making of tasks from the labelled issues of the caller's repository. Says where that goes on. */
export async function issues(services: Services, { on }: Input<'issues'>, call: Call): Promise<Output<'issues'>> {
  const { engine, settings } = services;
  const watches = (): IssueWatch[] => engine.fleet.ledger.issueWatches ?? [];
  if (on) await startWatch(services, call);
  else if (on === false) {
    const checkout = checkoutRoot(call.cwd);
    const here = watches().filter((watch) => watch.checkout === checkout);
    // A checkout that has gone cannot be entered.
    for (const watch of here.length > 0 ? here : watches().filter((one) => isGoneHere(services, one))) {
      await engine.submit({ type: 'watch_issues', repository: watch.repository, watch: null });
      rmSync(environmentFile(services, watch), { force: true });
    }
  }
  return watches().map(({ repository, checkout, host, target }) => ({
    repository,
    repo: checkout,
    host: host ?? null,
    target,
    label: host === services.hosts.host ? (settings.current(checkout).forge?.label ?? null) : null,
  }));
}

function isGoneHere({ hosts }: Uses<'hosts'>, { host, checkout }: IssueWatch): boolean {
  return host === hosts.host && !existsSync(checkout);
}

async function startWatch(services: Services, call: Call): Promise<void> {
  const checkout = checkoutRoot(call.cwd);
  const source = sourceOf(services, call, checkout, withFleetAgents(services, services.settings.strict(checkout)));
  const site = await surveySite(services, checkout, source.env, []);
  const place = forgeOfSite(site);
  // What would refuse each issue in the night is refused now.
  const { spec, gate } = draftTask(source, { label: '', prompt: 'an issue' }, 0, site).task;
  const fault = gate.mergeVia === 'pr' ? mergeFault(spec, gate) : 'via under [merge] is not "pr"';
  if (fault) throw new BadInput(`an issue could not become a pull request: ${fault}`);
  await (await services.forges()).reach(place);

  const watch = {
    repository: repositoryOf(place),
    place,
    checkout,
    host: services.hosts.host,
    target: `${spec.target}`,
  };
  writeJson(environmentFile(services, watch), taskEnvironment(services, call), { flush: true });
  await services.engine.submit({ type: 'watch_issues', repository: watch.repository, watch });
}

/** Its tasks get the environment of `heeler issues on`. */
function environmentFile({ home }: Uses<'home'>, { repository }: IssueWatch): string {
  return join(home.secrets, `issues+${digest(repository).slice(0, 16)}.json`);
}

/** The settings of a watch as they are now. */
export function watchedSite(
  { settings }: Uses<'settings'>,
  { place, checkout }: IssueWatch,
): { place: ForgePlace; label: string; trusted: string[] } {
  const { forge } = settings.current(checkout);
  if (!forge)
    throw new Refusal(`the settings of ${checkout} have no [forge] table; add it, or run \`heeler issues off\``);
  return { place, label: forge.label, trusted: forge.trusted };
}

export async function addIssue(
  services: Services,
  watch: IssueWatch,
  issue: IssueText & { url: string },
): Promise<void> {
  const env = readJson<Environment>(environmentFile(services, watch));
  if (!env) throw new Refusal('the environment for their tasks is gone; run `heeler issues on` again');
  const entry = await entryOfIssue(services, watch.place, issue, { target: watch.target, merge: true });
  await addEntries(services, { entries: [entry], notes: [] }, {}, { ...internalCall(env), cwd: watch.checkout });
}
