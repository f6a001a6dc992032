import type { Messenger } from "@reprise/bus";
import {
  executorQueries,
  EXPORT_FORMAT,
  type ExportLine,
  noSuchRun,
  RefusedError,
  type ReplayReport,
  type RequestOf,
} from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import { refOf } from "../runs/find-journal.ts";

const SCAN_PAGE = 200;
/** Runs are indexed in order of arrival, and stamped by the clocks of different replicas. */
const CLOCK_SKEW_MS = 600_000;
const REPLAY = { timeoutMs: 120_000, retryForMs: 10_000 };

interface Period {
  readonly from?: number | undefined;
  readonly to?: number | undefined;
}

/** JSON allows these separators unescaped, but many readers, Node's own among them, end a line at them. */
function line(content: ExportLine): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(content).replace(/[\u0085\u2028\u2029]/g, escape)}\n`;
}

interface Dependencies {
  readonly messenger: Messenger;
  readonly journals: Journals;
}

/** Replays and exports journals. Each export refuses what it must before it gives its first line. */
export class Audit {
  constructor(private readonly deps: Dependencies) {}

  replay(request: RequestOf<typeof executorQueries.replay>): Promise<ReplayReport> {
    return this.deps.messenger.ask(executorQueries.replay, request, REPLAY);
  }

  /** The batches are not decoded, so that a damaged journal can be taken away and examined. */
  async exportRun(tenant: string, run: string): Promise<AsyncIterable<string>> {
    const batches = await this.deps.journals.batches(refOf(tenant, run));
    if (batches.length === 0) throw noSuchRun(run);
    return this.#lines(tenant, {}, [run], async () => batches);
  }

  async exportPeriod(tenant: string, period: Period): Promise<AsyncIterable<string>> {
    const { from = -Infinity, to = Infinity } = period;
    if (from > to) throw new RefusedError("invalid_request", "The period ends before it begins.");
    const runs = new Set<string>();
    let cursor: string | undefined;
    do {
      const page = await this.deps.journals.list(tenant, { limit: SCAN_PAGE, cursor });
      for (const { id, createdAt } of page.runs) if (createdAt >= from && createdAt < to) runs.add(id);
      const isPast =
        page.runs.length > 0 && page.runs.every(({ createdAt }) => createdAt < from - CLOCK_SKEW_MS);
      cursor = isPast ? undefined : page.nextCursor;
    } while (cursor !== undefined);
    return this.#lines(tenant, period, [...runs].reverse(), (run) =>
      this.deps.journals.batches({ tenant, run }),
    );
  }

  async *#lines(
    tenant: string,
    period: Period,
    runs: readonly string[],
    read: (run: string) => Promise<string[]>,
  ): AsyncGenerator<string> {
    yield line({ kind: "reprise.export", format: EXPORT_FORMAT, tenant, exportedAt: Date.now(), ...period });
    for (const run of runs) yield line({ kind: "run", run, batches: await read(run) });
    yield line({ kind: "end", runs: runs.length });
  }
}
