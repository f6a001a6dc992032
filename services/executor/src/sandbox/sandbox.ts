import type { Limits } from "@reprise/contracts";
import type { Logger } from "@reprise/logging";
import { type Meter, NO_METER } from "@reprise/telemetry";
import { LRUCache } from "lru-cache";
import { HogWatch } from "./hog-watch.ts";
import { type Guest, type Sandbox, SandboxLostError } from "./protocol.ts";
import { type Placement, RemoteGuest } from "./remote-guest.ts";
import { SandboxProcess } from "./sandbox-process.ts";

const SUSPECTS_MAX = 1000;

/**
 * All guests share one process, each on a thread of its own while it runs. When that process crashes, the runs
 * that were in mid-turn become suspects. A suspect that comes back gets a process to itself, where a second
 * crash can only be its own doing.
 */
class ProcessSandbox implements Sandbox, Placement {
  readonly #logger: Logger;
  readonly #processes = new Set<SandboxProcess>();
  readonly #suspects = new LRUCache<string, true>({ max: SUSPECTS_MAX });
  readonly #watches: (() => void)[];
  readonly #hogs = new HogWatch({
    shared: () => this.#shared,
    moveOut: () => (this.#shared = this.#spawn({ isSolitary: false })),
  });
  #shared: SandboxProcess;
  #isClosed = false;

  constructor(logger: Logger, meter: Meter) {
    this.#logger = logger;
    this.#shared = this.#spawn({ isSolitary: false });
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

  processFor(tenant: string, runKey: string): SandboxProcess {
    if (this.#isClosed) throw new SandboxLostError("The sandbox is closed.");
    if (this.#suspects.has(runKey)) return this.#spawn({ isSolitary: true });
    if (!this.#shared.takesGuests) this.#shared = this.#spawn({ isSolitary: false });
    return this.#hogs.placeOf(tenant) ?? this.#shared;
  }

  suspect(runKey: string): void {
    this.#suspects.set(runKey, true);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#hogs.stop();
    for (const unwatch of this.#watches) unwatch();
    await Promise.all([...this.#processes].map((running) => running.stop()));
  }

  #spawn({ isSolitary }: { isSolitary: boolean }): SandboxProcess {
    const spawned = new SandboxProcess(this.#logger, isSolitary);
    this.#processes.add(spawned);
    void spawned.ended.then(() => this.#processes.delete(spawned));
    return spawned;
  }
}

/** Starts a sandbox process at once, so that the first run finds an isolate waiting. */
export function createSandbox({
  logger,
  meter = NO_METER,
}: {
  readonly logger: Logger;
  readonly meter?: Meter;
}): Sandbox {
  return new ProcessSandbox(logger, meter);
}
