import type { Sighting } from '../../core/forge/pull.ts';
import { branchOf } from '../../core/ids.ts';
import type { ResultOf } from '../../core/jobs.ts';
import { pullsBeneath } from '../../core/task/chain.ts';
import type { Task } from '../../core/task/task.ts';
import { subjectOf } from '../../core/text/commit-message.ts';
import { description, descriptionMark, withEvidence } from '../../core/text/description.ts';
import { oneLine } from '../../core/text/format.ts';
import type { ForgeContext } from '../../execution/jobs/forges.ts';
import { landingMessage } from '../../execution/landing/message.ts';
import type { Forge, Proposal } from './forge.ts';
import { sightingOf, stackOf } from './lookout.ts';

const LONGEST_TITLE = 200;

export async function beforePush(forge: Forge, { pull, spec }: Task): Promise<Sighting | null> {
  if (!pull || pull.isClosed) return null;
  const facts = await forge.pull(pull.number);
  if (facts.state !== 'open') return sightingOf(facts);
  // Before the push, because a new base alone starts no CI.
  const isUnstacked = pull.beneath.length === 0 && facts.base.startsWith(branchOf('')) && facts.base !== spec.target;
  if (isUnstacked) await forge.edit(pull.number, { base: `${spec.target}` });
  return null;
}

export async function propose(forge: Forge, context: ForgeContext): Promise<ResultOf<'published'>> {
  const { task, repository, mask } = context;
  const message = mask(await landingMessage(repository, task));
  const { number, url, base, body } = (await existing(forge, task)) ?? (await open(forge, context, message));
  const written = body.replaceAll('\r\n', '\n').trim();
  const renewed = withEvidence(written, task, mask);
  if (renewed !== written) await forge.edit(number, { body: renewed });
  return {
    kind: 'published',
    url,
    opened: { number, base, messageBody: message.slice(subjectOf(message).length).trim() },
  };
}

/** An earlier daemon may have opened it, and a person may even have closed that since. */
async function existing(forge: Forge, task: Task): Promise<Proposal | undefined> {
  const { id, pull } = task;
  if (pull && !pull.isClosed) return forge.proposal(pull.number);
  const all = await forge.proposalsFrom(branchOf(id));
  return (
    all.find(({ isOpen }) => isOpen) ??
    all.find(({ number, body }) => number !== pull?.number && body.includes(descriptionMark(task)))
  );
}

async function open(forge: Forge, { task, mask }: ForgeContext, message: string): Promise<Proposal> {
  const { id, spec, gate } = task;
  const beneath = await stackOf(forge, pullsBeneath(task));
  // A pull request's base cannot lie in a fork.
  const base = beneath?.state === 'open' && !gate.upstream ? beneath.branch : `${spec.target}`;
  const title = oneLine(subjectOf(message), LONGEST_TITLE);
  return forge.propose(branchOf(id), { base, title, body: description(task, mask) });
}
