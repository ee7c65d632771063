const KEY = 'heeler token';

/** A tab keeps the token that it was opened with, and a new tab takes the latest. */
export function authorization(): { authorization: string } {
  return { authorization: `Bearer ${sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? ''}` };
}

/** Removes the token from the URL, so that copying or showing the URL does not leak it. */
export async function takeToken(): Promise<void> {
  // A link that is pasted into an open tab changes only the fragment.
  addEventListener('hashchange', () => /^#(token|ticket)=/.test(location.hash) && location.reload());
  const [, kind, given] = /^#(token|ticket)=(\w+)$/.exec(location.hash) ?? [];
  if (!given) return;
  history.replaceState(null, '', location.pathname + location.search);
  const token = kind === 'token' ? given : await redeem(given).catch(() => undefined);
  if (token) for (const storage of [sessionStorage, localStorage]) storage.setItem(KEY, token);
}

async function redeem(ticket: string): Promise<string | undefined> {
  const headers = { authorization: `Bearer ${ticket}`, 'content-type': 'application/json' };
  return (await (await fetch('/redeem', { method: 'POST', headers })).json()).token;
}
