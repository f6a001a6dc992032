import { totalMs } from "@reprise/util/cpu-time";

const TICK_MS = 20;
const TICKS_PER_HEARTBEAT = 50;

export interface WatchedTurn {
  /** An estimate of the CPU time that its turn has used since the last tick. */
  charge(cpuMs: number): void;
}

interface WatchdogCallbacks {
  onTick(): void;
  onHeartbeat(): void;
}

const processCpuMs = (): number => totalMs(process.cpuUsage());

/**
 * Charges CPU time to the turns that are running. A thread's own CPU clock cannot be read from outside, and wall
 * time would fail honest programs on a busy machine, so the process's CPU time is shared out among them.
 */
export class Watchdog {
  readonly #callbacks: WatchdogCallbacks;
  /** Each running turn, and up to when it has been charged. */
  readonly #running = new Map<WatchedTurn, number>();
  #timer: NodeJS.Timeout | undefined;
  #cpuMsAtLastTick = 0;
  #ticks = 0;

  constructor(callbacks: WatchdogCallbacks) {
    this.#callbacks = callbacks;
  }

  watch(turn: WatchedTurn): void {
    this.#running.set(turn, performance.now());
    if (this.#timer) return;
    this.#cpuMsAtLastTick = processCpuMs();
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  /** The timer is left to stop itself: most turns are far shorter than a tick, and the next is near. */
  unwatch(turn: WatchedTurn): void {
    this.#running.delete(turn);
  }

  #tick(): void {
    if (this.#running.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    const now = performance.now();
    const cpuMs = processCpuMs();
    const shareMs = (cpuMs - this.#cpuMsAtLastTick) / this.#running.size;
    this.#cpuMsAtLastTick = cpuMs;
    for (const [turn, chargedUntil] of this.#running) {
      this.#running.set(turn, now);
      turn.charge(Math.min(shareMs, now - chargedUntil));
    }
    this.#callbacks.onTick();
    if (++this.#ticks % TICKS_PER_HEARTBEAT === 0) this.#callbacks.onHeartbeat();
  }
}
