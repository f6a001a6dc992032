import type { Bus, Messenger } from "@reprise/bus";
import {
  type CompletenessReport,
  executorQueries,
  EXPORT_FORMAT,
  type ExportLine,
  noSuchRun,
  RefusedError,
  type ReplayReport,
  type RequestOf,
} from "@reprise/contracts";
import {
  entriesOf,
  type Expected,
  type Journals,
  readablePages,
  readLedger,
  unlessErased,
  verifyCompleteness,
} from "@reprise/journal";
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

async function* asText(lines: AsyncIterable<ExportLine> | Iterable<ExportLine>): AsyncGenerator<string> {
  for await (const content of lines) yield line(content);
}

function headerOf(tenant: string, period: Period = {}): ExportLine {
  return { kind: "reprise.export", format: EXPORT_FORMAT, tenant, exportedAt: Date.now(), ...period };
}

function isIn({ from = -Infinity, to = Infinity }: Period, at: number): boolean {
  return at >= from && at < to;
}

function checkPeriod({ from = -Infinity, to = Infinity }: Period): void {
  if (from > to) throw new RefusedError("invalid_request", "The period ends before it begins.");
}

interface Dependencies {
  readonly bus: Bus;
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
    return asText([headerOf(tenant), { kind: "run", run, batches }, { kind: "end", runs: 1 }]);
  }

  async exportPeriod(tenant: string, period: Period): Promise<AsyncIterable<string>> {
    checkPeriod(period);
    // Without an executor the latest runs are exported all the same, as not listed yet.
    await this.deps.messenger.ask(executorQueries.updateLedger, { tenant }).catch(() => {});
    return asText(this.#periodLines(tenant, period, await this.#indexedIn(tenant, period)));
  }

  async verifyPeriod(tenant: string, period: Period, expected: Expected): Promise<CompletenessReport> {
    checkPeriod(period);
    const own = await this.deps.messenger.ask(executorQueries.updateLedger, { tenant }, REPLAY);
    const lines = this.#periodLines(tenant, period, await this.#indexedIn(tenant, period));
    return verifyCompleteness(lines, { head: expected.head, signer: expected.signer ?? own.signer });
  }

  async #indexedIn(tenant: string, period: Period): Promise<string[]> {
    const { from = -Infinity } = period;
    const runs = new Set<string>();
    let cursor: string | undefined;
    do {
      const page = await this.deps.journals.list(tenant, { limit: SCAN_PAGE, cursor });
      for (const { id, createdAt } of page.runs) if (isIn(period, createdAt)) runs.add(id);
      const isPast =
        page.runs.length > 0 && page.runs.every(({ createdAt }) => createdAt < from - CLOCK_SKEW_MS);
      cursor = isPast ? undefined : page.nextCursor;
    } while (cursor !== undefined);
    return [...runs].reverse();
  }

  async *#periodLines(
    tenant: string,
    period: Period,
    indexed: readonly string[],
  ): AsyncGenerator<ExportLine> {
    const exported = new Set<string>();
    yield headerOf(tenant, period);
    yield* this.#runLines(tenant, indexed, exported);
    // After the runs, so that it accounts for those removed meanwhile. It may also list some that have come since.
    const ledger = await readLedger(this.deps.bus.streams, tenant);
    const listed = [...entriesOf(readablePages(ledger))]
      .filter(([, { createdAt, removal }]) => !removal && isIn(period, createdAt))
      .map(([run]) => run);
    yield* this.#runLines(tenant, listed, exported);
    yield { kind: "end", runs: exported.size, ledger };
  }

  async *#runLines(
    tenant: string,
    runs: readonly string[],
    exported: Set<string>,
  ): AsyncGenerator<ExportLine> {
    for (const run of runs.filter((each) => !exported.has(each))) {
      const batches = await this.deps.journals.batches({ tenant, run }).catch(unlessErased);
      if (!batches?.length) continue;
      exported.add(run);
      yield { kind: "run", run, batches };
    }
  }
}
