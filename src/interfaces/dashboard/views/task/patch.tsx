import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import { Decoration, Diff, type FileData, getChangeKey, Hunk, markEdits, parseDiff, tokenize } from 'react-diff-view';
import type { ChangedFile } from '../../../../contract/views.ts';
import { queries } from '../../data/queries.ts';
import { Boundary } from '../../parts/boundary.tsx';
import { Alert, Loaded } from '../../parts/layout.tsx';
import { Output } from '../../parts/output.tsx';

/** In characters of the patch. */
const LARGEST = { withEditsMarked: 20_000, drawn: 300_000 };

/** git's remark, under the last line of each side that lacks a newline. */
function newlineRemarks({ hunks, oldEndingNewLine, newEndingNewLine }: FileData): Record<string, ReactNode> {
  const changes = hunks.at(-1)?.changes ?? [];
  const lines = [
    oldEndingNewLine === false && changes.findLast(({ type }) => type !== 'insert'),
    newEndingNewLine === false && changes.findLast(({ type }) => type !== 'delete'),
  ];
  const remark = <div className="diff-decoration-content">\ No newline at end of file</div>;
  return Object.fromEntries(lines.flatMap((line) => (line ? [[getChangeKey(line), remark]] : [])));
}

function Lines({ text }: { text: string }): ReactNode {
  // A file that has become a link has two patches.
  const parts = useMemo(
    () =>
      parseDiff(text).map((file) => {
        const enhancers = text.length <= LARGEST.withEditsMarked ? [markEdits(file.hunks)] : [];
        return { file, tokens: tokenize(file.hunks, { enhancers }) };
      }),
    [text],
  );
  return [...parts.entries()].map(([place, { file, tokens }]) => (
    <Diff
      key={place}
      viewType="unified"
      diffType="modify"
      hunks={file.hunks}
      tokens={tokens}
      widgets={newlineRemarks(file)}
    >
      {(all) =>
        all.flatMap((hunk) => [
          <Decoration key={`at ${hunk.content}`}>{hunk.content}</Decoration>,
          <Hunk key={hunk.content} hunk={hunk} />,
        ])
      }
    </Diff>
  ));
}

/** One file's changes. */
export default function Patch({ id, file }: { id: string; file: ChangedFile }): ReactNode {
  return (
    <Loaded query={useQuery(queries.patch(id, file))}>
      {({ diff, truncated, masked }) => {
        const raw = <Output text={diff} keep="start" lines={200} />;
        const isDrawable = file.added + file.removed > 0 && diff.length <= LARGEST.drawn;
        const whole = `\`heeler diff ${id}\` prints all of it.`;
        return (
          <>
            {truncated && <Alert tone="warn" text={`This is only the first 2 MiB of this file's changes. ${whole}`} />}
            {diff === '' && <Alert tone="warn" text={`This file's changes cannot be shown here. ${whole}`} />}
            {masked && <Alert tone="warn" text="A secret is shown as [masked]. The file holds the secret itself." />}
            <Boundary instead={raw}>{isDrawable ? <Lines text={diff} /> : raw}</Boundary>
          </>
        );
      }}
    </Loaded>
  );
}
