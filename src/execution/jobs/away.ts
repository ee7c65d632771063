import { existsSync, readdirSync } from 'node:fs';
import { nearestExisting } from '../sandbox/paths.ts';

/** How git, ssh, curl and gh say that a remote does not answer. */
const REMOTE_AWAY =
  /could not (read from remote|resolve)|(failed|unable|couldn't) to connect|error connecting to|connection (refused|reset|timed out|closed)|operation timed out|network is unreachable|no route to host|hung up unexpectedly|empty reply from server|(returned error:|HTTP) (429|5\d\d)/i;
/** The remote has answered, and said no. */
const REFUSED = /permission denied|authentication failed|repository not found|host key verification|refuses the push/i;
const DISK_AWAY =
  /no space left|disk quota exceeded|input\/output error|i\/o error|stale (nfs )?file handle|endpoint is not connected/i;
/** Where a system makes a folder for each disk while it is plugged in. */
const MOUNT_PLACES = /^\/(Volumes|mnt|(run\/)?media(\/[^/]+)?)$/;

/** Whether a job has failed for want of a remote or a disk. `repository` is its path, if it lies on this machine. */
export function isAway(message: string, repository: string | null): boolean {
  if (DISK_AWAY.test(message) || (REMOTE_AWAY.test(message) && !REFUSED.test(message))) return true;
  return repository !== null && isUnmounted(repository);
}

/** A repository that was moved leaves its neighbours behind. A disk that has gone leaves an empty folder, or none. */
function isUnmounted(path: string): boolean {
  if (existsSync(path)) return false;
  const { existing } = nearestExisting(path);
  try {
    return MOUNT_PLACES.test(existing) || readdirSync(existing).length === 0;
  } catch {
    return false;
  }
}

/** A failure that may end by itself, or when a person has fixed its cause. */
export class Away extends Error {}
