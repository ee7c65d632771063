import { useCallback } from 'react';
import { useSearchParams } from 'wouter';
import { navigate } from 'wouter/use-browser-location';

/** A view's setting that is kept in the address, so that it outlasts a reload and can be linked to. */
export function useParam(name: string, usual = ''): [string, (value: string) => void] {
  const [params] = useSearchParams();
  const set = useCallback(
    (value: string) => {
      const url = new URL(location.href);
      if (value === usual) url.searchParams.delete(name);
      else url.searchParams.set(name, value);
      navigate(url, { replace: true });
    },
    [name, usual],
  );
  return [params.get(name) ?? usual, set];
}
