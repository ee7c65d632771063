import type { Act, Tools } from './actor.ts';
import { NOTES, SHARED } from './template.ts';

const adding = (script: Act['script']): Act => ({ script });
const rewriting = (script: Act['script']): Act => ({ script, rewrites: true });
const ignoringMoves = (act: Act): Act => ({ ...act, ignoresMoves: true });
const times = (count: number, act: Act): Act[] => Array(count).fill(act);

const COMMIT_ALL = 'git add -A && git commit -qm Work';
const COMMIT_FILE = 'git add $file && git commit -qm Work $file';
const anyFile = ({ write, pick }: Tools) => write(pick(undefined, undefined, undefined, SHARED));
const anyBranch = ({ pick }: Tools) => pick('main', 'main', 'feature', 'docs', 'topic');

export const edit = adding(anyFile);
export const resolveConflict = adding(() => `sed '/^[<=>|]/d' ${SHARED} >resolved && mv resolved ${SHARED}`);
export const collectGarbage = adding(() => 'git worktree prune && git gc -q --prune=now');
const editNewFile = adding(({ write }) => write());
const editIgnored = adding(({ write }) => write('file#.log'));
const editNotes = adding(({ write, pick }) => write(pick(NOTES, undefined)));
const stage = adding((tools) => `${anyFile(tools)} && git add $file`);
const commit = adding((tools) => `${anyFile(tools)} && ${COMMIT_ALL}`);
const commitNewFile = adding(({ write }) => `${write()} && ${COMMIT_FILE}`);
const commitIndex = adding(({ write }) => `${write()} && git add $file && git commit -qm Work`);
const configure = adding(({ pick }) => `git config ${pick('user.name Other', 'merge.ff false', 'core.abbrev 12')}`);
const newBranch = adding(({ pick }) => pick('git switch -qc topic', 'git switch -qc topic', 'git tag v2'));
const detach = adding(() => 'git switch -q --detach');
const switchBranch = rewriting((tools) => `git switch -q ${tools.pick(anyBranch(tools), anyBranch(tools), '-')}`);
const switchToMain = rewriting(() => 'git switch -q main');
const stash = rewriting((tools) => `${anyFile(tools)} && git stash -q${tools.pick('', ' -u', ' -u')}`);
const stashAndPop = rewriting(() => 'git stash -q; git stash pop -q');
const takeStash = rewriting(({ pick }) => `git stash ${pick('pop', 'pop', 'drop')} -q`);
const amend = rewriting((tools) => `${anyFile(tools)} && git add -A && git commit -q --amend --no-edit`);
const reset = rewriting(({ pick }) => `git reset -q ${pick('--hard', '--hard HEAD~', '--soft HEAD~', 'HEAD~')}`);
const merge = rewriting((tools) => `git merge -q ${tools.pick('', '--no-ff --no-commit ')}${anyBranch(tools)}`);
const rebase = rewriting((tools) => `git rebase -q ${tools.pick('', '', '--exec false ')}${anyBranch(tools)}`);
const meetConflict = rewriting(
  ({ write, pick }) =>
    `${write(SHARED)} && ${COMMIT_ALL} && ${write()} && ${COMMIT_ALL} && git ${pick('merge', 'rebase')} -q feature`,
);
const abort = rewriting(() => 'git rebase --abort || git merge --abort');
const commitAside = rewriting(
  ({ write, pick }) =>
    `git switch -q ${pick('-c topic', '--detach', 'docs')} && ${write()} && ${COMMIT_FILE} && git switch -q -`,
);
const deleteBranch = rewriting(({ pick }) => `git branch -qD ${pick('feature', 'docs', 'topic')}`);
const overwrite: Act = { ...rewriting(({ write }) => `: >${SHARED} && ${write(SHARED)}`), overwrites: true };
const removeCommit = rewriting(({ pick }) => `git reset -q ${pick('--keep', '--keep', '--hard')} HEAD~`);
const removeFromTarget = rewriting(
  () =>
    'if [ "$(git branch --show-current)" = main ]; then git reset -q --keep HEAD~; else git branch -f main main~; fi',
);

const EVERYONE = [
  ...[edit, editIgnored, stage, commit, configure, newBranch, detach, switchBranch, switchBranch, stash, stashAndPop],
  ...[takeStash, amend, merge, rebase, meetConflict, abort, commitAside, collectGarbage],
];

/** An act that is listed several times is chosen more often. */
export const ACTS = {
  inWorkspace: [...EVERYONE, ...times(3, edit), ...times(5, commit), stash, merge, rebase, reset, reset, overwrite],
  /** A person who edits beside a running check commits only their own file. */
  besideCheck: [editNewFile, editIgnored, commitNewFile, adding(({ write }) => write(SHARED))],
  inCheckout: [
    ...EVERYONE,
    ...[...times(3, edit), ...times(5, commit), ...times(5, removeFromTarget)],
    ...[stage, editNotes, removeCommit, deleteBranch, collectGarbage],
  ],
  onTaskBranch: [editNotes, configure, collectGarbage, ...times(2, switchToMain)],
  /** Files have no lock, so no program can protect an edit to a file that git is replacing. These acts make none. */
  duringMerge: [
    editNotes,
    adding(({ write }) => `${write(NOTES)} && git add $file`),
    ...times(2, commitIndex),
    ignoringMoves(adding(({ write }) => `${write(NOTES)} && git stash -q`)),
    ignoringMoves(adding(() => 'git switch -qc topic')),
    ignoringMoves(rewriting(({ pick }) => `git switch -q ${pick('main', 'docs')}`)),
    ignoringMoves(removeFromTarget),
  ],
};

export function commitOnTaskBranch(task: string): Act {
  const back = ' && git switch -q main';
  return rewriting(
    ({ write, pick }) =>
      `git switch -q heeler/${task} && ${write(undefined, task)} && ${COMMIT_FILE}${pick('', back, back)}`,
  );
}

/** What the user does when a merge waits for them. */
export const clearTheWay = ignoringMoves(
  rewriting(() => 'git rebase --abort || git merge --abort || git stash -qu || git reset -q; git stash -qu'),
);
