import { isSameLogin } from '../../core/forge/comments.ts';
import type { Forge } from './forge.ts';

/** Those of the authors whose words may reach an agent: the token's own user, the listed ones, and those who can write. */
export async function trustedAmong(forge: Forge, authors: string[], listed: string[]): Promise<Set<string>> {
  const all = [...new Set(authors)];
  const known = all.length > 0 ? [...listed, await forge.login()] : [];
  const answers = await Promise.all(
    all.map((author) => known.some((login) => isSameLogin(author, login)) || forge.canWrite(author)),
  );
  return new Set(all.filter((_, index) => answers[index]));
}
