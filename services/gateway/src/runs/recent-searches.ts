import type { Discovery, Principal, Source } from "@reprise/contracts";
import { pathOfTool, withoutStyle } from "@reprise/util/tool-names";
import { LRUCache } from "lru-cache";

const KEPT_MS = 5 * 60_000;
const JUST_ENDED_MS = 500;
const KEYS_MAX = 1000;
const SEARCHES_MAX = 5;
const TOOLS_MAX = 10;
const INTENT_CHARS_MAX = 2000;
const SOURCE_CHARS_MAX = 20_000;

interface Search {
  readonly intent: string;
  /** The tools that it found, as `withoutStyle` spells them. */
  readonly names: readonly string[];
}

interface Job {
  readonly searches: readonly Search[];
  hasRun: boolean;
}

const keyOf = ({ tenant, id }: Principal): string => `${tenant} ${id}`;

function textOf(source: Source): string {
  if (source.kind === "code") return source.code;
  return source.kind === "tasks" ? source.tasks.map(({ tool = "" }) => tool).join() : "";
}

/** What each key last searched for on this replica, which says what a run without an intent is for. */
export class RecentSearches {
  readonly #jobs = new LRUCache<string, Job>({ max: KEYS_MAX, ttl: KEPT_MS });
  readonly #justEnded = new LRUCache<string, string>({ max: KEYS_MAX, ttl: JUST_ENDED_MS });

  noteEnd({ tenant }: Principal, run: string): void {
    this.#justEnded.set(tenant, run);
  }

  /** `search` is told of the tenant's run that has just ended, if there is one, so that it can learn from it. */
  async noting(
    by: Principal,
    intent: string,
    search: (afterRun?: string) => Promise<Discovery>,
  ): Promise<Discovery> {
    const found = await search(this.#justEnded.get(by.tenant));
    const { tools, page } = found;
    // A listing, or a tool's id, does not say what is wanted.
    if (page || tools.length === 0 || tools.some(({ id }) => id === intent.trim())) return found;
    const job = this.#jobs.get(keyOf(by));
    const earlier = job && !job.hasRun ? job.searches : [];
    const names = tools.slice(0, TOOLS_MAX).map(({ id }) => withoutStyle(pathOfTool(id).join(".")));
    const searches = [...earlier, { intent: intent.slice(0, INTENT_CHARS_MAX), names }];
    this.#jobs.set(keyOf(by), { searches: searches.slice(-SEARCHES_MAX), hasRun: false });
    return found;
  }

  /** Notes a run, and gives the first search that found a fair share of its tools, since later ones only fill gaps. */
  leadingTo(by: Principal, source: Source): string | undefined {
    const job = this.#jobs.get(keyOf(by));
    if (!job) return undefined;
    job.hasRun = true;
    const text = withoutStyle(textOf(source).slice(0, SOURCE_CHARS_MAX)).replace(/["'[\]]/g, "");
    const used = ({ names }: Search): number => names.filter((name) => text.includes(name)).length;
    const most = Math.max(1, ...job.searches.map(used));
    return job.searches.find((search) => used(search) >= most / 2)?.intent;
  }
}
