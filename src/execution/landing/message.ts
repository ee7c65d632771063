import { inheritance } from '../../core/hosts/lineage.ts';
import { commitOf, originOf, type Task } from '../../core/task/task.ts';
import { composeSubject, subjectOf, withTrailers } from '../../core/text/commit-message.ts';
import { type Commit, readCommits, TASK_TRAILER } from '../../platform/git/copies.ts';
import type { Git } from '../../platform/git/git.ts';

const HEELERS_OWN = /^Heeler-Attempt: |^(Keep edits made between attempts of|Work in progress on) /m;
const NO_SUBJECT = /^((fixup|squash|amend)! |(wip|tmp|temp)\b|Merge )/i;
const STYLE_SAMPLE = 20;

/** The message of the one commit that a task lands as. */
export async function landingMessage(repository: Git, task: Task): Promise<string> {
  const { id, spec, gate } = task;
  const written = await writtenMessage(repository, task);
  const body = written?.slice(subjectOf(written).length) ?? '';
  const message = spec.subject ? spec.subject + body : (written ?? (await composed(repository, task)));
  const signoff = gate.landing?.signoff ? [`Signed-off-by: ${await committerOf(repository)}`] : [];
  return withTrailers(message, [`${TASK_TRAILER}: ${id}`, ...signoff]);
}

/** What the agent wrote for the whole change, or else for its first commit. One that a hook has refused is passed over. */
async function writtenMessage(repository: Git, task: Task): Promise<string | undefined> {
  const { spec, parents, message, handedOverAt, refusedSubjects = [] } = task;
  const isUsable = (text: string): boolean => text !== '' && !refusedSubjects.includes(subjectOf(text));
  if (message && isUsable(message)) return message;
  const inherited = inheritance(spec, parents).map(({ commit }) => commit);
  const commits = await readCommits(
    repository,
    [commitOf(task)],
    [originOf(task).base, ...inherited, ...(handedOverAt ? [handedOverAt] : [])],
  );
  const reverts = (one: Commit, other: Commit): boolean => one.message.includes(`This reverts commit ${other.id}`);
  const stands = (one: Commit): boolean =>
    one.parents.length === 1 && !commits.some((other) => reverts(one, other) || reverts(other, one));
  const messages = commits.filter(stands).map((commit) => commit.message);
  return messages.find((text) => isUsable(text) && !HEELERS_OWN.test(text) && !NO_SUBJECT.test(text));
}

async function composed(repository: Git, task: Task): Promise<string> {
  const log = ['log', '--no-merges', `--max-count=${STYLE_SAMPLE}`, '--format=%s', `${originOf(task).tip}`, '--'];
  // The user may have pruned that commit.
  return composeSubject(task.spec.title, task.work?.files ?? [], await repository.lines(log).catch(() => []));
}

async function committerOf(repository: Git): Promise<string> {
  return (await repository.run(['var', 'GIT_COMMITTER_IDENT'])).replace(/(?<=>).*$/, '');
}
