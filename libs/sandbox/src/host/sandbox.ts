import { defaultTimeZone, type Settings } from "@reprise/config";
import { canonicalTimeZone, DEFAULT_LIMITS, type Limits, UTC } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { type Meter, NO_METER } from "@reprise/platform/telemetry";
import { LRUCache } from "lru-cache";
import { type Guest, type Sandbox, SandboxLostError } from "../protocol.ts";
import { CpuThrottler } from "./cpu-throttler.ts";
import { type Placement, RemoteGuest } from "./remote-guest.ts";
import { SandboxProcess } from "./sandbox-process.ts";

const SUSPECTS_MAX = 1000;
/** The processes of zones other than the default one are kept for this long without a guest, and this many of them. */
const IDLE_ZONE_MS_MAX = 30_000;
const IDLE_ZONES_MAX = 3;

type SandboxSettings = Pick<Settings, "limits" | "timeZone">;

function knownZone(name: string): string {
  const timeZone = canonicalTimeZone(name);
  if (timeZone === undefined) throw new Error(`This machine does not know the time zone "${name}".`);
  return timeZone;
}

/**
 * The guests of one time zone share a process, each on a thread of its own while it runs. When that process crashes, the runs
 * that were in mid-turn become suspects. A suspect that comes back gets a process to itself, where a second
 * crash can only be its own doing.
 */
class ProcessSandbox implements Sandbox, Placement {
  readonly #logger: Logger;
  readonly #processes = new Set<SandboxProcess>();
  readonly #suspects = new LRUCache<string, true>({ max: SUSPECTS_MAX });
  readonly #watches: (() => void)[];
  readonly #throttler = new CpuThrottler({
    shared: () => [...this.#shared.values()],
    replace: ({ timeZone }) => void this.#share(timeZone),
  });
  readonly #shared = new Map<string, SandboxProcess>();
  readonly #defaultZone: string;
  readonly #usualMemoryMb: number;
  readonly #idleCheck = setInterval(() => this.#stopIdleZones(), IDLE_ZONE_MS_MAX / 2).unref();
  #isClosed = false;

  constructor(logger: Logger, meter: Meter, settings: SandboxSettings) {
    this.#logger = logger;
    this.#defaultZone = knownZone(defaultTimeZone(settings));
    this.#usualMemoryMb = settings.limits.memoryMb;
    this.#share(this.#defaultZone);
    this.#watches = [
      meter.watch("reprise_sandbox_processes", {}, () => this.#processes.size),
      meter.watch("reprise_sandbox_isolates", {}, () =>
        this.#processes.values().reduce((sum, { isolates }) => sum + isolates, 0),
      ),
    ];
  }

  open(tenant: string, limits: Limits): Guest {
    return new RemoteGuest(tenant, limits, this);
  }

  processFor(tenant: string, runKey: string, zoneName: string): SandboxProcess {
    if (this.#isClosed) throw new SandboxLostError("The sandbox is closed.");
    const timeZone = knownZone(zoneName);
    if (this.#suspects.has(runKey)) return this.#spawn(timeZone, { isDedicated: true });
    const process = this.#throttler.processFor(tenant, timeZone) ?? this.#shared.get(timeZone);
    if (process?.takesGuests) return process;
    this.#stopIdleZones();
    return this.#share(timeZone);
  }

  suspect(runKey: string): void {
    this.#suspects.set(runKey, true);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#throttler.stop();
    clearInterval(this.#idleCheck);
    for (const unwatch of this.#watches) unwatch();
    await Promise.all([...this.#processes].map((running) => running.stop()));
  }

  #share(timeZone: string): SandboxProcess {
    const spawned = this.#spawn(timeZone, { isDedicated: false });
    this.#shared.set(timeZone, spawned);
    return spawned;
  }

  #stopIdleZones(): void {
    const idle = [...this.#shared.values()]
      .filter(({ timeZone, idleSince }) => timeZone !== this.#defaultZone && idleSince !== undefined)
      .sort((a, b) => b.idleSince! - a.idleSince!);
    for (const [rank, process] of idle.entries()) {
      if (rank < IDLE_ZONES_MAX && performance.now() - process.idleSince! < IDLE_ZONE_MS_MAX) continue;
      this.#shared.delete(process.timeZone);
      void process.stop();
    }
  }

  #spawn(timeZone: string, { isDedicated }: { isDedicated: boolean }): SandboxProcess {
    const usualMemoryMb = this.#usualMemoryMb;
    const spawned = new SandboxProcess(this.#logger, { isDedicated, timeZone, usualMemoryMb });
    this.#processes.add(spawned);
    void spawned.ended.then(() => this.#processes.delete(spawned));
    return spawned;
  }
}

/** Starts a sandbox process at once, so that the first run finds an isolate waiting. */
export function createSandbox({
  logger,
  meter = NO_METER,
  config = { limits: DEFAULT_LIMITS, timeZone: UTC },
}: {
  readonly logger: Logger;
  readonly meter?: Meter;
  readonly config?: SandboxSettings;
}): Sandbox {
  return new ProcessSandbox(logger, meter, config);
}
