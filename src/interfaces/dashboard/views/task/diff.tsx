import { useQuery } from '@tanstack/react-query';
import { FileDiff, RotateCw } from 'lucide-react';
import { type ReactNode, Suspense, useDeferredValue, useState } from 'react';
import type { ChangedFile, TaskView } from '../../../../contract/views.ts';
import { plural } from '../../../../core/text/format.ts';
import { queries, queryClient } from '../../data/queries.ts';
import { QuickAction } from '../../parts/actions.tsx';
import { Badge } from '../../parts/labels.tsx';
import { Empty, Loaded, Loading } from '../../parts/layout.tsx';
import { lazyPart } from '../../parts/lazy.ts';
import { visible } from '../../text/legible.ts';
import { number } from '../../text/words.ts';

// Only the patches need the library for diffs, so the list of files does not wait for it.
const Patch = lazyPart(() => import('./patch.tsx'));

/** Each open file is a request of its own, so only the first small ones are open at first. */
const OPEN_AT_FIRST = { files: 10, lines: 400 };
const GROUP = 50;

function Sizes({ added, removed }: Pick<ChangedFile, 'added' | 'removed'>): ReactNode {
  return (
    <span className="sizes">
      <span className="good">+{number(added)}</span> <span className="bad">−{number(removed)}</span>
    </span>
  );
}

function File({ id, file, startsOpen }: { id: string; file: ChangedFile; startsOpen: boolean }): ReactNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const { path, old_path, status, binary, new_mode } = file;
  const remarks = [status !== 'changed' && status, binary && 'binary', new_mode && `mode ${new_mode}`];
  const name = visible(old_path === null ? path : `${old_path} → ${path}`).replaceAll('\n', '^J');
  return (
    <details className="card file" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary data-item>
        <span className="mono as-written">{name}</span>
        {remarks.map(
          (remark) =>
            remark && (
              <Badge key={remark} tone="quiet">
                {remark}
              </Badge>
            ),
        )}
        <Sizes {...file} />
      </summary>
      {isOpen && (
        <Suspense fallback={<Loading />}>
          <Patch id={id} file={file} />
        </Suspense>
      )}
    </details>
  );
}

function Files({ task, files }: { task: TaskView; files: ChangedFile[] }): ReactNode {
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, file) => sum + file[side], 0);
  const small = files.filter(({ added, removed }) => added + removed > 0 && added + removed <= OPEN_AT_FIRST.lines);
  const open = small.slice(0, OPEN_AT_FIRST.files);
  // The first screen does not wait for thousands of rows below it.
  const drawn = useDeferredValue(files.length, Math.min(files.length, GROUP));
  const groups = Array.from({ length: Math.ceil(drawn / GROUP) }, (_, n) => files.slice(n * GROUP, (n + 1) * GROUP));
  return (
    <>
      <div className="toolbar">
        <strong>{plural(files.length, 'file')}</strong>
        <Sizes added={total('added')} removed={total('removed')} />
        <span className="spacer" />
        {(task.state === 'running' || task.state === 'escalated') && (
          <QuickAction icon={RotateCw} run={() => queryClient.invalidateQueries({ queryKey: ['diff', task.id] })}>
            Look again
          </QuickAction>
        )}
      </div>
      {files.length === 0 && <Empty icon={FileDiff} title="Nothing has changed" />}
      <div className="files">
        {groups.map((group, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a group is only a place in the list.
          <div key={index} className="files">
            {group.map((file) => (
              <File key={file.path} id={task.id} file={file} startsOpen={open.includes(file)} />
            ))}
          </div>
        ))}
      </div>
    </>
  );
}

export function TaskDiff({ task }: { task: TaskView }): ReactNode {
  return <Loaded query={useQuery(queries.files(task.id))}>{(files) => <Files task={task} files={files} />}</Loaded>;
}
