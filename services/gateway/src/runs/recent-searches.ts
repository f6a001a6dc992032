import type { Command, Discovery, KeySearch, Principal, Source, Submission } from "@reprise/contracts";
import { pathOfTool, withoutStyle } from "@reprise/util/tool-names";
import { LRUCache } from "lru-cache";

const KEPT_MS = 5 * 60_000;
const JUST_ENDED_MS = 500;
const KEYS_MAX = 1000;
const SEARCHES_MAX = 5;
const TOOLS_MAX = 10;
const INTENT_CHARS_MAX = 2000;
const SOURCE_CHARS_MAX = 20_000;

interface Job {
  readonly searches: readonly KeySearch[];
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
    const ids = tools.slice(0, TOOLS_MAX).map(({ id }) => id);
    const searches = [...earlier, { at: Date.now(), query: intent.slice(0, INTENT_CHARS_MAX), tools: ids }];
    this.#jobs.set(keyOf(by), { searches: searches.slice(-SEARCHES_MAX), hasRun: false });
    return found;
  }

  /**
   * Notes a run, and gives the searches that found its tools. It was `searchedFor` by the first that found a fair share
   * of them, since later ones only fill gaps.
   */
  leadingTo(by: Principal, source: Source): Pick<Submission, "searches" | "searchedFor"> {
    const job = this.#jobs.get(keyOf(by));
    if (!job) return {};
    job.hasRun = true;
    const text = withoutStyle(textOf(source).slice(0, SOURCE_CHARS_MAX)).replace(/["'[\]]/g, "");
    const isNamed = (id: string): boolean => text.includes(withoutStyle(pathOfTool(id).join(".")));
    const used = ({ tools }: KeySearch): number => tools.filter(isNamed).length;
    const searches = job.searches.filter((search) => used(search) > 0);
    if (searches.length === 0) return {};
    const most = Math.max(...searches.map(used));
    return { searches, searchedFor: searches.find((search) => used(search) >= most / 2)?.query };
  }

  /** The searches that found the tools of the tasks that a command adds. */
  leadingToTasksOf(by: Principal, command: Command): KeySearch[] | undefined {
    const tasks =
      command.type === "inject_task" ? [command.task] : command.type === "replan" && command.tasks;
    return tasks ? this.leadingTo(by, { kind: "tasks", tasks }).searches : undefined;
  }

  /** A search may tell of a run that was erased, and would be copied into the next. */
  forget(tenant: string): void {
    const keys = [...this.#jobs.keys()].filter((key) => key.startsWith(`${tenant} `));
    for (const key of keys) this.#jobs.delete(key);
  }
}
