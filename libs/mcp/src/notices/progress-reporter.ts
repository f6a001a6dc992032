import type { Progress, ServerContext } from "@modelcontextprotocol/server";
import type { ProgressRequest, RunProgress } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import type { GatewayApi } from "../session/session.ts";

/** A call is not held up for longer than this for the sake of its progress. */
const READY_WAIT_MS = 1000;
/** Progress must increase, even when there is nothing new to count. */
const NUDGE = 1e-6;

type Report = Exclude<RunProgress, { kind: "ready" }>;

/** A program has no measure of its own, so its reports are counted. */
export function programProgress(last: Progress | undefined, report: Report): Progress {
  const progress = (last?.progress ?? 0) + 1;
  if (report.kind === "run") return { progress, message: report.message };
  const figures = report.total === undefined ? report.progress : `${report.progress} of ${report.total}`;
  return { progress, message: `${report.tool}: ${report.message ?? figures}` };
}

/** An exposed tool's figures are its own, and the run's reports between them barely move them. */
export function toolProgress(last: Progress | undefined, report: Report): Progress {
  const least = last ? last.progress + Math.max(NUDGE, Math.abs(last.progress) * 2 * Number.EPSILON) : 0;
  if (report.kind === "run") return { progress: least, total: last?.total, message: report.message };
  return { progress: Math.max(report.progress, least), total: report.total, message: report.message };
}

/** Sends the progress of one call's run, if the client has asked for it, until it is disposed of. */
export class ProgressReporter {
  readonly #done = new AbortController();
  #following = new AbortController();
  #last: Progress | undefined;

  constructor(
    private readonly gateway: Pick<GatewayApi, "progress">,
    private readonly context: ServerContext,
    private readonly next: typeof programProgress,
  ) {}

  get isWanted(): boolean {
    return this.context.mcpReq._meta?.progressToken !== undefined;
  }

  /** Takes the place of the run given before. Settles once no report would be missed, and never rejects. */
  async follow(request: ProgressRequest): Promise<void> {
    if (!this.isWanted) return;
    this.#following.abort();
    this.#following = new AbortController();
    const signal = AbortSignal.any([this.#done.signal, this.#following.signal, this.context.mcpReq.signal]);
    const ready = Promise.withResolvers<void>();
    // The call itself will say what is wrong with the gateway.
    void this.#relay(request, signal, ready.resolve)
      .catch(() => {})
      .then(ready.resolve);
    await within(ready.promise, READY_WAIT_MS);
  }

  [Symbol.dispose](): void {
    this.#done.abort();
  }

  async #relay(request: ProgressRequest, signal: AbortSignal, onReady: () => void): Promise<void> {
    const { _meta, notify } = this.context.mcpReq;
    for await (const report of this.gateway.progress(request, signal)) {
      if (signal.aborted) return;
      onReady();
      if (report.kind === "ready") continue;
      this.#last = this.next(this.#last, report);
      await notify({
        method: "notifications/progress",
        params: { ...this.#last, progressToken: _meta?.progressToken },
      });
    }
  }
}
