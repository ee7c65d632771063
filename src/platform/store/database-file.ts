import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { sql } from 'kysely';
import { Refusal } from '../../core/errors.ts';
import { listed } from '../../core/text/format.ts';
import { foldersIn, sizeOf } from '../system/files.ts';
import { type Home, PRIVATE_FILE } from '../system/home.ts';
import type { Database } from './tables.ts';

/** SQLite goes on writing to files that have been deleted, and all of that would be lost when the daemon ends. */
export class DatabaseFile {
  private readonly inodes: (number | undefined)[];

  constructor(private readonly path: string) {
    this.inodes = this.inodesNow();
  }

  isIntact(): boolean {
    return this.inodesNow().every((inode, index) => inode === this.inodes[index]) && sizeOf(this.path) > 0;
  }

  /** Writes what the open connection still has back to the path, unless someone has put another database there. */
  async restoreFrom(database: Database): Promise<void> {
    const [inode] = this.inodesNow();
    if (inode !== undefined && inode !== this.inodes[0] && sizeOf(this.path) > 0) return;
    const copy = `${this.path}.restored`;
    writeFileSync(copy, '', PRIVATE_FILE);
    await sql`vacuum into ${copy}`.execute(database);
    for (const suffix of ['-wal', '-shm']) rmSync(this.path + suffix, { force: true });
    renameSync(copy, this.path);
  }

  private inodesNow(): (number | undefined)[] {
    return [this.path, `${this.path}-wal`].map((file) => statSync(file, { throwIfNoEntry: false })?.ino);
  }
}

/** A daemon with a new database would end the agents that are at work, and forget their tasks without a word. */
export function refuseLostDatabase(home: Home): void {
  if (sizeOf(home.database) > 0) return;
  const owners = foldersIn(home.jobs).map((job) => job.replace(/~\d+$/, ''));
  const work = [...new Set([...owners, ...foldersIn(home.worktrees)])];
  if (work.length === 0) return;
  throw new Refusal(
    `the database ${home.database} is missing or empty, but this home has work of ${listed(work)}. Put a backup there or, to start afresh, end any agents and move the folders jobs and worktrees out of the home`,
  );
}
