import type { ForgePlace } from '../../../core/forge/pull.ts';
import type { Api } from '../api.ts';

const MOST_TRIES = 200;
const JOB_PAGE = /\/actions\/runs\/(\d+)\/jobs\/\d+$/;

interface Jobs {
  jobs: { id: number; html_url: string }[] | null;
}

/** The logs of Gitea Actions. A check names its job's page, but the API takes ids, which it lists only for the owner. */
export class GiteaLogs {
  /** Runs have numbers within their repository, and ids within the server. So this only grows. */
  private idAhead = 0;

  constructor(
    private readonly api: Api,
    private readonly place: ForgePlace,
  ) {}

  async of(link: string): Promise<AsyncIterable<string> | null> {
    const [page, run] = JOB_PAGE.exec(link) ?? [];
    if (!page) return null;
    const { url, repo } = this.place;
    // The pages of a public repository need no login.
    const open = await this.api.stream(`${url}/${repo}${page}/logs`);
    const id = open ? undefined : await this.jobOf(page, Number(run));
    return id === undefined ? open : this.api.stream(`/repos/${repo}/actions/jobs/${id}/logs`);
  }

  private async jobOf(page: string, run: number): Promise<number | undefined> {
    const among = async (path: string): Promise<number | undefined> => {
      const found = await this.api.find<Jobs>(`/repos/${this.place.repo}/actions/${path}`);
      return found?.jobs?.find(({ html_url }) => html_url.endsWith(page))?.id;
    };
    const listed = await among('jobs?status=failure&limit=50');
    if (listed !== undefined) return listed;
    // An older run may be asked for after a newer one.
    const first = Math.max(0, this.idAhead - MOST_TRIES / 10);
    for (let ahead = first; ahead < first + MOST_TRIES; ahead++) {
      const id = await among(`runs/${run + ahead}/jobs?limit=50`);
      if (id === undefined) continue;
      this.idAhead = ahead;
      return id;
    }
    return undefined;
  }
}
