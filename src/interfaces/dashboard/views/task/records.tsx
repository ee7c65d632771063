import { useQuery } from '@tanstack/react-query';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditView, TaskView } from '../../../../contract/views.ts';
import { AUDIT_RECORDS, queries } from '../../data/queries.ts';
import { Badge } from '../../parts/labels.tsx';
import { Empty, Loaded } from '../../parts/layout.tsx';
import { Prose } from '../../parts/output.tsx';
import { type Column, Table } from '../../parts/table.tsx';
import { dateAndTime, inWords } from '../../text/words.ts';

const LOOK_AGAIN_MS = 3_000;

const COLUMNS: Column<AuditView>[] = [
  {
    name: 'File or command',
    className: 'wide',
    cell: ({ file, command }) => <span className="mono as-written">{file ?? command}</span>,
  },
  { name: 'Tool', className: 'bare', cell: ({ tool }) => tool },
  {
    name: 'Outcome',
    className: 'bare',
    cell: ({ outcome }) => (
      <Badge tone={outcome === 'ok' ? 'good' : 'warn'}>{outcome === 'ok' ? 'OK' : inWords(outcome)}</Badge>
    ),
  },
  { name: 'Attempt', className: 'extra', cell: ({ attempt_id }) => <span className="id name">{attempt_id}</span> },
  { name: 'Time', className: 'figure', cell: ({ timestamp }) => dateAndTime(timestamp) },
];

export function Report({ task }: { task: TaskView }): ReactNode {
  return (
    <Loaded query={useQuery(queries.report(task.id))}>
      {({ report }) => (
        <div className="card padded report">
          <Prose text={report} isReport />
        </div>
      )}
    </Loaded>
  );
}

export function Audit({ task }: { task: TaskView }): ReactNode {
  const query = useQuery({ ...queries.audit(task.id), refetchInterval: task.state === 'running' && LOOK_AGAIN_MS });
  return (
    <Loaded query={query}>
      {(records) =>
        records.length > 0 ? (
          <>
            {records.length === AUDIT_RECORDS && (
              <p className="more">
                The latest {AUDIT_RECORDS}. <code>heeler audit {task.id} --limit N</code> lists more.
              </p>
            )}
            <Table columns={COLUMNS} rows={records} keyOf={({ timestamp }, index) => `${timestamp} ${index}`} />
          </>
        ) : (
          <Empty icon={ScrollText} title="No edit or command is on record" />
        )
      }
    </Loaded>
  );
}
