import type { ForgePlace } from '../../core/forge/pull.ts';
import type { Environment } from '../../platform/system/home.ts';

/** Git's settings for showing the token to the forge. A header, since git offers a password to credential helpers. */
export function gitAccess({ url }: ForgePlace, token: string, env: Environment): Environment {
  const header = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString('base64')}`;
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  // The empty one ends any header of the user's own.
  const settings = ['', header].flatMap((value, index) => [
    [`GIT_CONFIG_KEY_${first + index}`, `http.${url}/.extraHeader`],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(settings), GIT_CONFIG_COUNT: String(first + 2) };
}
