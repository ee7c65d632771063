import { useQuery } from '@tanstack/react-query';
import { FileDiff, RotateCw } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { Decoration, Diff, Hunk, markEdits, parseDiff, tokenize } from 'react-diff-view';
import type { TaskView } from '../../../../contract/views.ts';
import { plural } from '../../../../core/text/format.ts';
import { queries } from '../../data/queries.ts';
import { QuickAction } from '../../parts/actions.tsx';
import { Boundary } from '../../parts/boundary.tsx';
import { Badge } from '../../parts/labels.tsx';
import { Alert, Empty, Loaded } from '../../parts/layout.tsx';
import { Output } from '../../parts/output.tsx';
import { type FilePatch, splitPatch } from '../../text/patch.ts';
import { number } from '../../text/words.ts';

/** How much is expanded initially, in characters of the patch. */
const OPEN_AT_FIRST = { file: 20_000, all: 80_000 };
const MOST_FILES = 500;
const LARGEST_DRAWN = 300_000;

function Lines({ text }: FilePatch): ReactNode {
  const [hunks, tokens] = useMemo(() => {
    const hunks = parseDiff(text)[0]?.hunks ?? [];
    const enhancers = text.length <= OPEN_AT_FIRST.file ? [markEdits(hunks)] : [];
    return [hunks, tokenize(hunks, { enhancers })];
  }, [text]);
  return (
    <Diff viewType="unified" diffType="modify" hunks={hunks} tokens={tokens}>
      {(all) =>
        all.flatMap((hunk) => [
          <Decoration key={`at ${hunk.content}`}>{hunk.content}</Decoration>,
          <Hunk key={hunk.content} hunk={hunk} />,
        ])
      }
    </Diff>
  );
}

function File({ file, startsOpen }: { file: FilePatch; startsOpen: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const raw = <Output text={file.text} keep="start" lines={200} />;
  const isDrawable = file.added + file.removed > 0 && file.text.length <= LARGEST_DRAWN;
  return (
    <details className="card file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary data-item>
        <span className="mono">{file.name}</span>
        {file.remarks.map((remark) => (
          <Badge key={remark} tone="quiet">
            {remark}
          </Badge>
        ))}
        <Sizes {...file} />
      </summary>
      {isOpen && <Boundary instead={raw}>{isDrawable ? <Lines {...file} /> : raw}</Boundary>}
    </details>
  );
}

function Sizes({ added, removed }: Pick<FilePatch, 'added' | 'removed'>): ReactNode {
  return (
    <span className="sizes">
      <span className="good">+{number(added)}</span> <span className="bad">−{number(removed)}</span>
    </span>
  );
}

function Files({ diff, children }: { diff: string; children: ReactNode }): ReactNode {
  const files = useMemo(() => splitPatch(diff), [diff]);
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0);
  let room = OPEN_AT_FIRST.all;
  return (
    <>
      <div className="toolbar">
        <strong>{plural(files.length, 'file')}</strong>
        <Sizes added={total('added')} removed={total('removed')} />
        <span className="spacer" />
        {children}
      </div>
      {files.length === 0 && <Empty icon={FileDiff} title="Nothing has changed" />}
      <div className="files">
        {files.slice(0, MOST_FILES).map((file) => {
          const startsOpen = file.added + file.removed > 0 && file.text.length <= Math.min(room, OPEN_AT_FIRST.file);
          if (startsOpen) room -= file.text.length;
          return <File key={`${file.name} ${file.remarks}`} file={file} startsOpen={startsOpen} />;
        })}
      </div>
      {files.length > MOST_FILES && (
        <p className="more">
          The first {MOST_FILES} files. <code>heeler diff</code> prints them all.
        </p>
      )}
    </>
  );
}

export default function TaskDiff({ task }: { task: TaskView }): ReactNode {
  const query = useQuery(queries.diff(task.id));
  return (
    <Loaded query={query}>
      {({ diff, truncated }) => (
        <>
          {truncated && (
            <Alert tone="warn" text={`This is only the first 2 MiB. \`heeler diff ${task.id}\` prints all of it.`} />
          )}
          <Files diff={diff}>
            {task.state === 'running' && (
              <QuickAction icon={RotateCw} run={query.refetch}>
                Look again
              </QuickAction>
            )}
          </Files>
        </>
      )}
    </Loaded>
  );
}
