import type { ReactNode } from 'react';

export interface Column<Row> {
  name: string;
  /** `wide` shares the room that is left, `figure` is set right, and `extra` is left out on a phone. */
  className?: string;
  cell(row: Row): ReactNode;
}

/** On a phone each row becomes a small card. */
export function Table<Row>(props: {
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row, index: number): string;
}): ReactNode {
  return (
    <div className="card">
      <table className="rows">
        <thead>
          <tr>
            {props.columns.map(({ name, className }) => (
              <th key={name} scope="col" className={className}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row, index) => (
            <tr key={props.keyOf(row, index)}>
              {props.columns.map(({ name, className, cell }) => (
                <td key={name} className={className} data-name={name}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
