import { setAlarm } from '../alarm.ts';
import type { Decision } from '../decision.ts';
import { isGone } from '../hosts/host.ts';
import { type NoteResult, newJob, renew } from '../jobs.ts';
import { subjects } from '../notice.ts';
import { issueStatus } from '../text/issue.ts';
import type { IssueNote, IssueTrouble, IssueWatch } from './issue.ts';

const WAIT_MS = { shortest: 2_000, longest: 60_000, inAll: 30 * 24 * 3_600_000 };

/** A repository's issues have one watch, whichever checkout or host it was started in. */
export function setWatch(decision: Decision, repository: string, watch: IssueWatch | null): void {
  const ledger = decision.ledger();
  const others = (ledger.issueWatches ?? []).filter((other) => other.repository !== repository);
  ledger.issueWatches = watch ? [...others, watch] : others;
  setTroubles(decision, repository, []);
}

/** Keeps one notice open for each reason why issues do not become tasks. */
export function setTroubles(decision: Decision, repository: string, troubles: IssueTrouble[]): void {
  const { alarms, issueWatches } = decision.peekLedger();
  const isWatched = issueWatches?.some((watch) => watch.repository === repository);
  const texts = new Map(isWatched ? troubles.map(({ key, text }) => [subjects.issues(repository, key), text]) : []);
  const open = alarms.filter((alarm) => alarm.startsWith(subjects.issues(repository, '')));
  for (const subject of new Set([...open, ...texts.keys()])) setAlarm(decision, subject, texts.get(subject) ?? null);
}

/** Ends each decision. A task whose issue now says the wrong thing makes a note owed. */
export function noteOnIssues(decision: Decision): void {
  for (const task of decision.changes().tasks) {
    const { issue, home } = task.spec;
    const text = issue && issueStatus(task);
    if (!issue || !text || text === task.issueStatus) continue;
    task.issueStatus = text;
    const ledger = decision.ledger();
    ledger.issueNotes ??= { name: 'issue+note', jobsIssued: 0, due: [] };
    const earlier = ledger.issueNotes.due.find(({ job }) => job.task === task.id);
    // Two jobs at once could each make the comment.
    if (earlier) earlier.latest = text;
    else {
      const job = newJob(ledger.issueNotes, { kind: 'note', task: task.id, issue, text });
      ledger.issueNotes.due.push({ job, latest: text, host: home, since: decision.now });
    }
  }
}

export function onNoteResult(decision: Decision, id: string, result: NoteResult): void {
  const [notes, { now }] = [decision.ledger().issueNotes, decision];
  const note = notes?.due.find(({ job }) => job.id === id);
  if (!notes || !note) return;
  const { job } = note;
  const isBehind = job.text !== note.latest;
  job.text = note.latest;
  if (result.kind === 'acted') note.since = now;
  const waited = now - note.since;
  if (result.kind === 'error' && waited < WAIT_MS.inAll)
    renew(notes, job, now + Math.min(Math.max(waited, WAIT_MS.shortest), WAIT_MS.longest));
  else if (result.kind === 'acted' && isBehind) renew(notes, job);
  else notes.due = notes.due.filter((other) => other !== note);
}

/** Takes over the notes of hosts that are gone. */
export function adoptNotes(decision: Decision): void {
  const isOrphan = ({ host }: IssueNote): boolean => isGone(decision.fleet, host);
  const notes = decision.peekLedger().issueNotes?.due.some(isOrphan) && decision.ledger().issueNotes;
  if (!notes) return;
  for (const note of notes.due.filter(isOrphan)) {
    note.host = decision.context.host;
    renew(notes, note.job);
  }
}
