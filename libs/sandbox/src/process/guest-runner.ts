import { reportCharsMax } from "../wire/frames.ts";
import type { OpenRequest, ReportSection } from "../wire/messages.ts";
import type { IsolatePool } from "./isolate-pool.ts";
import type { IsolateListener, PooledIsolate } from "./pooled-isolate.ts";
import type { Watchdog, WatchedTurn } from "./watchdog.ts";

/** V8 cannot interrupt some built-in functions. A thread that is stuck in one is only ended with its process. */
const TERMINATION_MS_MAX = 10_000;
/** Of CPU time in one turn. Wall time would not do: on a busy machine every turn is long. */
const CPU_BOUND_MS = 30;

type Kept = Record<ReportSection, string[]>;

const nothingKept = (): Kept => ({ requests: [], logs: [], progress: [] });

interface RunnerDependencies {
  readonly pool: IsolatePool;
  readonly watchdog: Watchdog;
  notify(kind: "report" | "fault" | "burning", body: string): void;
  /** Says that a thread is lost for good, so that the process must be replaced. */
  retire(): void;
}

/** One guest, as the sandbox process sees it. It answers each input with one frame. */
export class GuestRunner implements IsolateListener, WatchedTurn {
  readonly #request: OpenRequest;
  readonly #dependencies: RunnerDependencies;
  readonly #ready: Promise<void>;
  #isolate: PooledIsolate | undefined;
  /** The isolate's CPU clock when this guest got it. */
  #cpuMsAtStart = 0;
  #cpuMsUsed = 0;
  #cpuMsOfTurn = 0;
  #turnStartedAt = 0;
  /** What the running turn would report if it had to be cut short. */
  #kept: Kept = nothingKept();
  /** The call into the isolate. It outlasts a turn in which the guest pauses. */
  #call: Promise<void> | undefined;
  #resume: ((message: string) => void) | undefined;
  #ahead: string[] = [];
  #hasEnded = false;

  constructor(request: OpenRequest, dependencies: RunnerDependencies) {
    this.#request = request;
    this.#dependencies = dependencies;
    this.#ready = dependencies.pool.take(request.memoryMb).then(
      (isolate) => this.#attach(isolate),
      (error: unknown) => this.#fault(error),
    );
  }

  get memoryMb(): number {
    return this.#request.memoryMb;
  }

  step(message: string): void {
    if (this.#hasEnded) return;
    if (!this.#isolate) return void this.#ready.then(() => this.step(message));
    this.#kept = nothingKept();
    this.#turnStartedAt = performance.now();
    this.#cpuMsOfTurn = 0;
    this.#dependencies.watchdog.watch(this);
    if (this.#resume) this.#resume(message);
    else this.#call = this.#callGuest(this.#isolate, message);
    this.#resume = undefined;
  }

  stepAhead(message: string): void {
    if (this.#resume) return;
    if (this.#call) this.#ahead.push(message);
    else this.step(message);
  }

  close(): void {
    if (this.#hasEnded) return;
    if (this.#call) return this.#terminate();
    this.#hasEnded = true;
    if (this.#isolate) this.#dependencies.pool.release(this.#isolate);
  }

  charge(cpuMs: number): void {
    const wasCpuBound = this.#cpuMsOfTurn >= CPU_BOUND_MS;
    this.#cpuMsOfTurn += cpuMs;
    if (!wasCpuBound && this.#cpuMsOfTurn >= CPU_BOUND_MS) this.#dependencies.notify("burning", "");
    this.#cpuMsUsed += cpuMs;
    if (this.#cpuMsUsed > this.#request.cpuMs) this.#abortAtLimit("cpuMs");
  }

  onPause(report: string): Promise<string> {
    const { promise, resolve } = Promise.withResolvers<string>();
    this.#resume = resolve;
    this.#ahead = [];
    this.#endTurn(report);
    return promise;
  }

  onKeep(section: ReportSection, entry: string): void {
    this.#kept[section].push(entry);
  }

  onCatastrophe(): void {
    this.#dependencies.retire();
    this.#abortAtLimit("memoryMb");
  }

  #attach(isolate: PooledIsolate): void {
    if (this.#hasEnded) return this.#dependencies.pool.release(isolate);
    isolate.listener = this;
    this.#isolate = isolate;
    this.#cpuMsAtStart = isolate.cpuMs;
  }

  async #callGuest(isolate: PooledIsolate, message: string): Promise<void> {
    try {
      const report = await isolate.takeTurn(message);
      this.#call = undefined;
      this.#endTurn(report);
    } catch (error) {
      this.#call = undefined;
      // Unless we did it, an isolate is only ever disposed for its memory.
      if (isolate.isDisposed) this.#abortAtLimit("memoryMb");
      else this.#fault(error);
    }
  }

  #endTurn(report: string): void {
    if (this.#hasEnded || !this.#isolate) return;
    const isTooLarge = report.length > reportCharsMax(this.#request.memoryMb);
    if (this.#isolate.isDisposed || isTooLarge) return this.#abortAtLimit("memoryMb");
    this.#dependencies.watchdog.unwatch(this);
    this.#cpuMsUsed = this.#isolate.cpuMs - this.#cpuMsAtStart;
    if (this.#cpuMsUsed > this.#request.cpuMs) return this.#abortAtLimit("cpuMs");
    const next = this.#ahead.shift();
    if (next !== undefined) this.step(next);
    this.#dependencies.notify("report", report);
  }

  #abortAtLimit(passed: "cpuMs" | "memoryMb"): void {
    if (this.#hasEnded) return;
    const elapsedMs = performance.now() - this.#turnStartedAt;
    const reportOf = (kept: Kept): string => {
      const lists = Object.entries(kept).map(([section, entries]) => `"${section}":[${entries.join()}]`);
      return `{${lists.join()},"counts":{},"elapsedMs":${elapsedMs},"passed":"${passed}"}`;
    };
    const report = reportOf(this.#kept);
    const fits = report.length <= reportCharsMax(this.#request.memoryMb);
    this.#dependencies.notify("report", fits ? report : reportOf(nothingKept()));
    this.#terminate();
  }

  #fault(error: unknown): void {
    if (this.#hasEnded) return;
    this.#dependencies.notify("fault", JSON.stringify(String(error)));
    this.#terminate();
  }

  #terminate(): void {
    this.#hasEnded = true;
    this.#dependencies.watchdog.unwatch(this);
    this.#isolate?.dispose();
    if (!this.#call) return;
    const deadline = setTimeout(() => this.#dependencies.retire(), TERMINATION_MS_MAX);
    void this.#call.then(() => clearTimeout(deadline));
  }
}
