import type { OpenRequest, Section } from "../wire.ts";
import type { CellPool } from "./cell-pool.ts";
import type { Cell, CellUser } from "./cell.ts";
import type { Watchdog, Watched } from "./watchdog.ts";

/** V8 cannot interrupt some built-in functions. A thread that is stuck in one is only ended with its process. */
const TERMINATION_MS_MAX = 10_000;
/** Of CPU time in one turn. Wall time would not do: on a busy machine every turn is long. */
const BURNING_MS = 30;

export interface Surroundings {
  readonly pool: CellPool;
  readonly watchdog: Watchdog;
  notify(kind: "report" | "fault" | "burning", body: string): void;
  /** Says that a thread is lost for good, so that the process must be replaced. */
  retire(): void;
}

/** One guest, as the sandbox process sees it. It answers each input with one notice. */
export class Session implements CellUser, Watched {
  readonly #request: OpenRequest;
  readonly #around: Surroundings;
  readonly #ready: Promise<void>;
  #cell: Cell | undefined;
  /** The isolate's CPU clock when this guest got it. */
  #cpuMsAtStart = 0;
  #cpuMsUsed = 0;
  #cpuMsOfTurn = 0;
  #turnStartedAt = 0;
  /** What the running turn would report if it had to be cut short. */
  #kept: Record<Section, string[]> = { requests: [], logs: [], progress: [] };
  /** The call into the isolate. It outlasts a turn in which the guest pauses. */
  #call: Promise<void> | undefined;
  #resume: ((message: string) => void) | undefined;
  #ahead: string[] = [];
  #hasEnded = false;

  constructor(request: OpenRequest, around: Surroundings) {
    this.#request = request;
    this.#around = around;
    this.#ready = around.pool.take(request.tenant, request.memoryMb).then(
      (cell) => this.#moveInto(cell),
      (error: unknown) => this.#fault(error),
    );
  }

  get memoryMb(): number {
    return this.#request.memoryMb;
  }

  step(message: string): void {
    if (this.#hasEnded) return;
    if (!this.#cell) return void this.#ready.then(() => this.step(message));
    this.#kept = { requests: [], logs: [], progress: [] };
    this.#turnStartedAt = performance.now();
    this.#cpuMsOfTurn = 0;
    this.#around.watchdog.watch(this);
    if (this.#resume) this.#resume(message);
    else this.#call = this.#callGuest(this.#cell, message);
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
    if (this.#cell) this.#around.pool.giveBack(this.#request.tenant, this.#cell);
  }

  charge(cpuMs: number): void {
    const wasBurning = this.#cpuMsOfTurn >= BURNING_MS;
    this.#cpuMsOfTurn += cpuMs;
    if (!wasBurning && this.#cpuMsOfTurn >= BURNING_MS) this.#around.notify("burning", "");
    this.#cpuMsUsed += cpuMs;
    if (this.#cpuMsUsed > this.#request.cpuMs) this.#cutShort("cpuMs");
  }

  onPause(report: string): Promise<string> {
    const { promise, resolve } = Promise.withResolvers<string>();
    this.#resume = resolve;
    this.#ahead = [];
    this.#endTurn(report);
    return promise;
  }

  onKeep(section: Section, entry: string): void {
    this.#kept[section].push(entry);
  }

  onCatastrophe(): void {
    this.#around.retire();
    this.#cutShort("memoryMb");
  }

  #moveInto(cell: Cell): void {
    if (this.#hasEnded) return this.#around.pool.giveBack(this.#request.tenant, cell);
    cell.user = this;
    this.#cell = cell;
    this.#cpuMsAtStart = cell.cpuMs;
  }

  async #callGuest(cell: Cell, message: string): Promise<void> {
    try {
      const report = await cell.takeTurn(message);
      this.#call = undefined;
      this.#endTurn(report);
    } catch (error) {
      this.#call = undefined;
      // Unless we did it, an isolate is only ever disposed for its memory.
      if (cell.isDisposed) this.#cutShort("memoryMb");
      else this.#fault(error);
    }
  }

  #endTurn(report: string): void {
    if (this.#hasEnded || !this.#cell) return;
    if (this.#cell.isDisposed) return this.#cutShort("memoryMb");
    this.#around.watchdog.unwatch(this);
    this.#cpuMsUsed = this.#cell.cpuMs - this.#cpuMsAtStart;
    if (this.#cpuMsUsed > this.#request.cpuMs) return this.#cutShort("cpuMs");
    const next = this.#ahead.shift();
    if (next !== undefined) this.step(next);
    this.#around.notify("report", report);
  }

  #cutShort(passed: "cpuMs" | "memoryMb"): void {
    if (this.#hasEnded) return;
    const lists = Object.entries(this.#kept).map(([section, entries]) => `"${section}":[${entries.join()}]`);
    const elapsedMs = performance.now() - this.#turnStartedAt;
    this.#around.notify(
      "report",
      `{${lists.join()},"counts":{},"elapsedMs":${elapsedMs},"passed":"${passed}"}`,
    );
    this.#terminate();
  }

  #fault(error: unknown): void {
    if (this.#hasEnded) return;
    this.#around.notify("fault", JSON.stringify(String(error)));
    this.#terminate();
  }

  #terminate(): void {
    this.#hasEnded = true;
    this.#around.watchdog.unwatch(this);
    this.#cell?.dispose();
    if (!this.#call) return;
    const deadline = setTimeout(() => this.#around.retire(), TERMINATION_MS_MAX);
    void this.#call.then(() => clearTimeout(deadline));
  }
}
