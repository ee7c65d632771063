import { type FSWatcher, lstatSync, mkdirSync, readdirSync, rmSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import type { Layout } from '../../platform/config/marker-layout.ts';
import { moveInto, publish } from './disk.ts';
import { isInput, type Kind, type MarkerFile, parseName } from './names.ts';

/** Its times are on the database's clock, which among several machines is not this one's. */
export interface Stats {
  size: number;
  mtimeMs: number;
  ctimeMs: number;
}

/** The `events/` directory, indexed by task, so that one marker costs the same however many others there are. */
export class Folder {
  private readonly byTask = new Map<string, Map<string, MarkerFile>>();
  private readonly listed = new Set<string>();
  private listedAt = 0;
  private watching: { inode: number; watcher: FSWatcher } | null = null;

  /** `onInput` is given the task of each input that appears or changes. */
  constructor(
    private readonly layout: Layout,
    readonly now: () => number,
    private readonly onInput: (task: string) => void,
  ) {}

  /** Finds changes that no watch event reported: before startup, after an overflow, or in a replaced directory. */
  sweep(): void {
    const { events } = this.layout;
    mkdirSync(events, { recursive: true });
    const { ino, ctimeMs } = statSync(events);
    if (ino !== this.watching?.inode) this.watch(ino);
    if (ctimeMs === this.listedAt) return;
    // File times are coarse, so a very recent ctime may hide a later change. In that case list again next time.
    this.listedAt = Date.now() - ctimeMs > 1_000 ? ctimeMs : 0;
    const present = new Set(readdirSync(events));
    for (const file of this.listed) if (!present.has(file)) this.note(file, false);
    for (const file of present) if (!this.listed.has(file)) this.note(file, true);
  }

  close(): void {
    this.watching?.watcher.close();
    this.watching = null;
  }

  of(task: string, kind: Kind): MarkerFile[] {
    return [...(this.byTask.get(task.toLowerCase())?.values() ?? [])].filter((file) => file.kind === kind);
  }

  /** The file of that kind for the same id. */
  beside({ task, name }: MarkerFile, kind: Kind): MarkerFile | undefined {
    return this.of(task, kind).find((file) => file.name.toLowerCase() === name.toLowerCase());
  }

  path({ file }: Pick<MarkerFile, 'file'>): string {
    return join(this.layout.events, file);
  }

  /** Undefined if it has gone, or is no file. */
  stat(marker: MarkerFile | undefined): Stats | undefined {
    const stats = marker && statSync(this.path(marker), { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    const ahead = this.now() - Date.now();
    return { size: stats.size, mtimeMs: stats.mtimeMs + ahead, ctimeMs: stats.ctimeMs + ahead };
  }

  write(name: string, kind: Kind, text: string): void {
    const file = `${name}.${kind}`;
    publish(this.path({ file }), text);
    this.index(file, true);
  }

  remove(marker: MarkerFile | undefined): void {
    if (!marker) return;
    rmSync(this.path(marker), { force: true });
    this.index(marker.file, false);
  }

  archive(marker: MarkerFile): void {
    moveInto(this.layout.archive, this.path(marker));
    this.index(marker.file, false);
  }

  private watch(inode: number): void {
    this.close();
    try {
      const watcher = watch(this.layout.events, (_, file) => file && this.onEvent(file));
      this.watching = { inode, watcher: watcher.on('error', () => this.close()) };
    } catch {
      // The machine has run out of watches. Each sweep lists the directory, and tries again.
    }
  }

  private onEvent(file: string): void {
    try {
      // The directory itself was removed. Close the watcher now, since a new directory may reuse the inode.
      if (file === 'events') this.close();
      this.note(file, lstatSync(this.path({ file }), { throwIfNoEntry: false }) !== undefined);
    } catch {
      // The next sweep meets the same fault, and reports it.
    }
  }

  private note(file: string, isPresent: boolean): void {
    const marker = this.index(file, isPresent);
    if (marker && isPresent && isInput(marker)) this.onInput(marker.task);
  }

  private index(file: string, isPresent: boolean): MarkerFile | null {
    if (isPresent) this.listed.add(file);
    else this.listed.delete(file);
    const marker = parseName(file);
    if (!marker) return null;
    const key = marker.task.toLowerCase();
    const files = this.byTask.get(key) ?? new Map<string, MarkerFile>();
    if (isPresent) files.set(file, marker);
    else files.delete(file);
    if (files.size > 0) this.byTask.set(key, files);
    else this.byTask.delete(key);
    return marker;
  }
}
