/** A set of paths, in which a directory stands for everything below it. */
export class PathSet {
  private readonly paths: Set<string>;

  constructor(paths: string[]) {
    this.paths = new Set(paths.map(withoutSlash));
  }

  covers(path: string): boolean {
    const parts = withoutSlash(path).split('/');
    return parts.some((_, index) => this.paths.has(parts.slice(0, index + 1).join('/')));
  }
}

export function withoutSlash(path: string): string {
  return path.replace(/\/$/, '');
}
