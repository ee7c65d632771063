/** The name of a repository's folder. If one of `all` has the same, enough of its path to tell them apart. */
export function repoName(repo: string, all: string[] = []): string {
  const parts = repo.split('/');
  for (let count = 1; count < parts.length; count++) {
    const name = parts.slice(-count).join('/');
    if (name && !all.some((other) => other !== repo && other.endsWith(`/${name}`))) return name;
  }
  return repo;
}
