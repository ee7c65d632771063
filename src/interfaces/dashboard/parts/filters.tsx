import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { repoName } from '../../../core/text/repos.ts';
import { useParam } from '../data/address.ts';
import { queries } from '../data/queries.ts';

interface Props {
  /** The key in the address. */
  param: string;
  label: string;
  all: string;
  options: string[];
  nameOf?(option: string): string;
}

/** It is left out while there is nothing to choose. */
export function Filter({ param, label, all, options, nameOf = String }: Props): ReactNode {
  const [value, setValue] = useParam(param);
  if (options.length === 0 && !value) return null;
  return (
    <select className="filter" aria-label={label} value={value} onChange={({ target }) => setValue(target.value)}>
      <option value="">{all}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option} value={option}>
          {nameOf(option)}
        </option>
      ))}
    </select>
  );
}

export function useRepo(): string | undefined {
  return useParam('repo')[0] || undefined;
}

export function RepoFilter(): ReactNode {
  const repos = useQuery(queries.repos()).data ?? [];
  const options = repos.length > 1 ? repos : [];
  return (
    <Filter
      param="repo"
      label="Repository"
      all="All repositories"
      options={options}
      nameOf={(repo) => repoName(repo, repos)}
    />
  );
}

export function RepoName({ repo }: { repo: string }): ReactNode {
  return <span title={repo}>{repoName(repo, useQuery(queries.repos()).data)}</span>;
}
