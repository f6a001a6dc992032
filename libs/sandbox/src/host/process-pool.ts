import { DEFAULT_TENANT } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { LRUCache } from "lru-cache";
import type { Launcher } from "./launcher.ts";
import { SandboxProcess } from "./sandbox-process.ts";

const IDLE_MS_MAX = 30_000;
/** How long after its last run a tenant is still expected back. */
const ACTIVE_MS = 600_000;
const CROWDED_CHECK_MS = 25;
/** While others wait, a process with guests keeps its place for this long, and then has as long to give it up. */
const TIME_SLICE_MS = 1000;
/** A turn is not interrupted to make room, but a process that has been taken over might never end one. */
const YIELD_MS_MAX = 120_000;

interface PoolSettings {
  readonly processesMax: number;
  readonly defaultZone: string;
}

const byIdleness = (a: SandboxProcess, b: SandboxProcess): number => a.idleSince! - b.idleSince!;

/**
 * A bounded set of processes, each for one tenant and time zone. When it is full, tenants take turns: an idle
 * process is ended to make room, or else one that has had its time, whose guests go on in a later one.
 */
export class ProcessPool {
  readonly #logger: Logger;
  readonly #launcher: Launcher;
  readonly #settings: PoolSettings;
  readonly #running = new Set<SandboxProcess>();
  /** The processes that are yet to be started, by tenant, in the order in which the tenants are served. */
  readonly #waiting = new Map<string, Set<SandboxProcess>>();
  /** Two are enough to know that there is more than one. */
  readonly #activeTenants = new LRUCache<string, true>({ max: 2, ttl: ACTIVE_MS });
  readonly #idleCheck = setInterval(() => this.#stopIdle(), IDLE_MS_MAX / 2).unref();
  #crowdedCheck: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(logger: Logger, launcher: Launcher, settings: PoolSettings) {
    this.#logger = logger;
    this.#launcher = launcher;
    this.#settings = settings;
    this.#startSpare();
  }

  get running(): SandboxProcess[] {
    return [...this.#running];
  }

  get waitingCount(): number {
    return this.#waiting.values().reduce((sum, queue) => sum + queue.size, 0);
  }

  get hasSeveralTenants(): boolean {
    this.#activeTenants.purgeStale();
    return this.#activeTenants.size > 1;
  }

  /** The caller must open its guest there at once. The process may have to wait for its start. */
  processFor(tenant: string, timeZone: string, { isDedicated }: { isDedicated: boolean }): SandboxProcess {
    this.#activeTenants.set(tenant, true);
    const usable = [...this.#running, ...(this.#waiting.get(tenant) ?? [])].filter(
      (one) => one.takesGuests && one.timeZone === timeZone && !one.isDedicated && !isDedicated,
    );
    const own = usable.find((one) => one.tenant === tenant);
    if (own) return own;
    queueMicrotask(() => this.#balance());
    return usable.find((one) => one.tenant === undefined) ?? this.#enqueue(tenant, timeZone, isDedicated);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#idleCheck);
    clearTimeout(this.#crowdedCheck);
    const waiting = this.#waiting.values().flatMap((queue) => queue);
    await Promise.all([...this.#running, ...waiting].map((process) => process.stop()));
  }

  #enqueue(tenant: string, timeZone: string, isDedicated: boolean): SandboxProcess {
    const process = new SandboxProcess(this.#logger, { isDedicated, timeZone });
    const queue = this.#waiting.get(tenant) ?? new Set();
    this.#waiting.set(tenant, queue.add(process));
    return process;
  }

  #start(process: SandboxProcess): void {
    this.#running.add(process);
    process.start(this.#launcher);
    void process.ended.then(() => {
      this.#running.delete(process);
      this.#startWaiting();
      // The first could not start confined, so the next is tried without.
      if (this.#launcher.isUndecided && this.#running.size === 0) this.#startSpare();
    });
  }

  /** It has served nobody, so that any tenant may have it. */
  #startSpare(): void {
    if (this.#isClosed) return;
    this.#start(
      new SandboxProcess(this.#logger, { isDedicated: false, timeZone: this.#settings.defaultZone }),
    );
  }

  /** The default tenant always exists, so any other shows that there are several. */
  get #expectsOthers(): boolean {
    return this.#activeTenants.keys().some((tenant) => tenant !== DEFAULT_TENANT);
  }

  get #hasRoom(): boolean {
    return !this.#isClosed && this.#running.size < this.#settings.processesMax;
  }

  #startWaiting(): void {
    for (const [tenant, queue] of this.#waiting) {
      for (const process of queue) if (process.isStopping) queue.delete(process);
      if (queue.size === 0) this.#waiting.delete(tenant);
    }
    // A tenant that still waits for more goes to the back, where this loop meets it again.
    for (const [tenant, queue] of this.#waiting) {
      if (!this.#hasRoom) return;
      const [next] = queue;
      queue.delete(next!);
      this.#waiting.delete(tenant);
      if (queue.size > 0) this.#waiting.set(tenant, queue);
      this.#start(next!);
    }
  }

  #balance(): void {
    if (this.#isClosed) return;
    this.#startWaiting();
    this.#makeRoom();
    const hasSpare = this.running.some(({ tenant }) => tenant === undefined);
    if (this.#hasRoom && !hasSpare && this.#expectsOthers) this.#startSpare();
    clearTimeout(this.#crowdedCheck);
    if (this.#waiting.size > 0 || this.running.some(({ yieldingSince }) => yieldingSince !== undefined))
      this.#crowdedCheck = setTimeout(() => this.#balance(), CROWDED_CHECK_MS);
  }

  #makeRoom(): void {
    const now = performance.now();
    const isLeaving = ({ isStopping, yieldingSince = -Infinity }: SandboxProcess): boolean =>
      isStopping || now - yieldingSince < TIME_SLICE_MS;
    const wanted = Math.max(0, this.waitingCount - this.running.filter(isLeaving).length);
    for (const process of this.#replaceable(now).slice(0, wanted)) process.yieldPlace();
    for (const process of this.#running) {
      const { yieldingSince, isBusy, isStopping } = process;
      if (yieldingSince === undefined || isStopping || (isBusy && now - yieldingSince < YIELD_MS_MAX))
        continue;
      void process.stop("The sandbox process was ended to make room for another.");
    }
  }

  /** Those that cost least to end come first. */
  #replaceable(now: number): SandboxProcess[] {
    const staying = this.running.filter((one) => one.yieldingSince === undefined && !one.isStopping);
    const idle = staying.filter(({ idleSince }) => idleSince !== undefined).sort(byIdleness);
    const served = staying.filter(
      ({ idleSince, readyAt = now }) => idleSince === undefined && now - readyAt >= TIME_SLICE_MS,
    );
    return [...idle, ...served.sort((a, b) => Number(a.isBusy) - Number(b.isBusy))];
  }

  /** One process of the default zone stays: the spare if others are expected, or else the latest used. */
  #stopIdle(): void {
    const idle = this.running.filter(({ idleSince }) => idleSince !== undefined).sort(byIdleness);
    const usual = idle.filter(({ timeZone }) => timeZone === this.#settings.defaultZone);
    const spare = usual.find(({ tenant }) => tenant === undefined);
    const latest = usual.findLast((process) => process !== spare);
    const kept = this.#expectsOthers ? (spare ?? latest) : (latest ?? spare);
    for (const process of idle) {
      if (process !== kept && performance.now() - process.idleSince! > IDLE_MS_MAX) void process.stop();
    }
  }
}
