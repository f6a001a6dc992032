import { defaultTimeZone, type Settings, settings } from "@reprise/config";
import { canonicalTimeZone, type Limits, UTC } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { type Meter, NO_METER } from "@reprise/platform/telemetry";
import { builtFile } from "@reprise/util/package-files";
import { LRUCache } from "lru-cache";
import type { Confinement } from "../confinement/confinement.ts";
import { type Guest, type Sandbox, SandboxLostError } from "../protocol.ts";
import { CpuThrottler } from "./cpu-throttler.ts";
import { Launcher } from "./launcher.ts";
import { MovableGuest } from "./movable-guest.ts";
import { ProcessPool } from "./process-pool.ts";
import { type Placement, RemoteGuest } from "./remote-guest.ts";
import type { SandboxProcess } from "./sandbox-process.ts";

const SUSPECTS_MAX = 1000;

export type SandboxSettings = Pick<Settings, "limits" | "timeZone" | "sandbox">;

interface SandboxOptions {
  readonly logger: Logger;
  readonly meter?: Meter;
  readonly config?: SandboxSettings;
  /** The file of what the processes run. A test can stand something in for the isolates. */
  readonly module?: string;
}

function knownZone(name: string): string {
  const timeZone = canonicalTimeZone(name);
  if (timeZone === undefined) throw new Error(`This machine does not know the time zone "${name}".`);
  return timeZone;
}

/**
 * A tenant's guests of one time zone share a process, each on a thread of its own while it runs. When that process
 * crashes, the runs that were in mid-turn become suspects. A suspect that comes back gets a process to itself, where
 * a second crash can only be its own doing.
 */
class ProcessSandbox implements Sandbox, Placement {
  readonly #suspects = new LRUCache<string, true>({ max: SUSPECTS_MAX });
  readonly #launcher: Launcher;
  readonly #pool: ProcessPool;
  readonly #throttler: CpuThrottler;
  readonly #watches: (() => void)[];
  #isClosed = false;

  constructor({
    logger,
    meter = NO_METER,
    config = settings.parse({ timeZone: UTC }),
    module = builtFile("isolates.js"),
  }: SandboxOptions) {
    const { confinement, processes: processesMax } = config.sandbox;
    const defaultZone = knownZone(defaultTimeZone(config));
    this.#launcher = new Launcher(logger, { module, confinement, usualMemoryMb: config.limits.memoryMb });
    this.#pool = new ProcessPool(logger, this.#launcher, { processesMax, defaultZone });
    this.#throttler = new CpuThrottler(this.#pool);
    this.#watches = [
      meter.watch("reprise_sandbox_processes", {}, () => this.#pool.running.length),
      meter.watch("reprise_sandbox_isolates", {}, () =>
        this.#pool.running.reduce((sum, { isolates }) => sum + isolates, 0),
      ),
    ];
  }

  confinement(): Promise<Confinement> {
    return this.#launcher.confinement;
  }

  open(tenant: string, limits: Limits): Guest {
    return new MovableGuest(() => new RemoteGuest(tenant, limits, this));
  }

  processFor(tenant: string, runKey: string, zoneName: string): SandboxProcess {
    if (this.#isClosed) throw new SandboxLostError("The sandbox is closed.");
    const isDedicated = this.#suspects.has(runKey);
    const process = this.#pool.processFor(tenant, knownZone(zoneName), { isDedicated });
    this.#throttler.watch();
    return process;
  }

  suspect(runKey: string): void {
    this.#suspects.set(runKey, true);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#throttler.stop();
    for (const unwatch of this.#watches) unwatch();
    await this.#pool.close();
  }
}

/** Starts a sandbox process at once, so that the first run finds an isolate waiting. */
export function createSandbox(options: SandboxOptions): Sandbox {
  return new ProcessSandbox(options);
}
