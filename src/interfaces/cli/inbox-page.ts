import type { NoticeView, RepoSummary } from '../../contract/views.ts';
import { costText, indent } from '../../core/text/format.ts';
import { gistOf, isOnBranch } from '../../core/text/gist.ts';
import { repoName } from '../../core/text/repos.ts';
import { summaryLine } from '../../core/text/summary.ts';
import { ago, columns } from './terminal.ts';

const DONE_IN_FULL = 3;

/** Each repository's summary, then what needs a decision. A long run of successes takes a line each. */
export function inboxPage(summaries: RepoSummary[], notices: NoticeView[]): string {
  const repos = [...new Set([...summaries, ...notices].flatMap(({ repo }) => repo ?? []))];
  const nameOf = ({ repo }: { repo: string | null }): string => (repo ? repoName(repo, repos) : '');
  const heads = summaries.map(
    (summary) =>
      `${nameOf(summary)}\n  ${summaryLine(summary)}\n  cost: ${costText(summary.cost_usd, summary.known_cost_usd)}`,
  );
  const entry = (notice: NoticeView): string =>
    `${notice.id}  ${notice.state}, ${ago(notice.created_at)}${notice.repo ? `, in ${nameOf(notice)}` : ''}\n${indent(notice.text, '  ')}`;
  const gist = (notice: NoticeView): string[][] =>
    gistOf(notice.text).map((line, index) =>
      index === 0
        ? [`  ${notice.id}`, nameOf(notice), line + (isOnBranch(notice.text) ? ' (not merged)' : '')]
        : ['', '', line],
    );
  const [done, decisions] = [
    notices.filter(({ kind }) => kind === 'done'),
    notices.filter(({ kind }) => kind !== 'done'),
  ];
  const successes =
    done.length <= DONE_IN_FULL
      ? done.map(entry)
      : [`Done (\`heeler ack --done\` acknowledges these):\n${columns(done.flatMap(gist))}`];
  return [heads.join('\n'), ...decisions.map(entry), ...successes].filter(Boolean).join('\n\n') || 'No open notices.';
}
