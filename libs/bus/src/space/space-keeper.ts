import { setTimeout as sleep } from "node:timers/promises";
import type { SpaceReport } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import type { FaultLog } from "../port/faults.ts";
import { LogFullError, type Space } from "../port/space.ts";
import { levelOf, PIECE_BYTES, RESERVE_PIECES, type Volume } from "./volume.ts";
import type { WhenFull } from "./when-full.ts";

const FRESH_MS = 1000;
const CHECK_WAIT_MS = 1000;
const RETRY_MS = 500;
/** A store that does not say what it can hold counts as full for this long after it refused a write. */
const REFUSAL_REMEMBERED_MS = 10_000;

const WARNINGS = {
  low: "The storage of the event log is running low. Add space or remove runs, before new ones are refused.",
  full: "The storage of the event log is full. New runs, chats and imports are refused until there is room.",
};

/** Keeps room in the log: for work under way by refusing new data early, and for removal by holding a reserve. */
export class SpaceKeeper implements Space {
  readonly #volume: Volume;
  readonly #log: FaultLog;
  #report: SpaceReport = { level: "unknown" };
  #checkedAt = -Infinity;
  #checking: Promise<SpaceReport> | undefined;
  #refilling: Promise<boolean> | undefined;
  #refusedAt = -Infinity;
  #shrunkAt = -Infinity;
  /** From a refusal until the reserve is whole. Ordinary writes would take the room that was made for a removal. */
  #isExhausted = false;
  #isClosed = false;

  constructor(volume: Volume, log: FaultLog) {
    this.#volume = volume;
    this.#log = log;
  }

  async check(): Promise<SpaceReport> {
    this.#checking ??= this.#checkOnce().finally(() => (this.#checking = undefined));
    return (await within(this.#checking, CHECK_WAIT_MS)) ?? this.#report;
  }

  async admit(): Promise<void> {
    const isNearLimit = this.#report.level === "low" || this.#report.level === "full";
    const isStale = performance.now() - this.#checkedAt > FRESH_MS;
    const { level } = isNearLimit || isStale ? await this.check() : this.#report;
    if (level === "full") throw new LogFullError();
  }

  /** `attempt` is called again only after the store has refused it. */
  async write<Result>(attempt: () => Promise<Result>, whenFull: WhenFull): Promise<Result> {
    for (;;) {
      try {
        const mayTry = !this.#isExhausted || whenFull.kind === "use-reserve" || (await this.#refill());
        if (mayTry) return await attempt();
      } catch (error) {
        if (!(error instanceof LogFullError)) throw error;
        this.#noteRefusal();
      }
      if (!(await this.#isWorthRetrying(whenFull))) throw new LogFullError();
    }
  }

  close(): void {
    this.#isClosed = true;
  }

  async #isWorthRetrying(whenFull: WhenFull): Promise<boolean> {
    if (this.#isClosed || whenFull.kind === "refuse") return false;
    if (whenFull.kind === "wait")
      return sleep(RETRY_MS, true, { signal: whenFull.signal }).catch(() => false);
    this.#shrunkAt = performance.now();
    return this.#volume.shrinkReserve();
  }

  #noteRefusal(): void {
    this.#isExhausted = true;
    this.#refusedAt = performance.now();
    this.#checkedAt = -Infinity;
  }

  async #checkOnce(): Promise<SpaceReport> {
    try {
      await this.#refill();
      const room = await this.#volume.measure();
      const wasRefused = performance.now() - this.#refusedAt < REFUSAL_REMEMBERED_MS;
      const level = this.#isExhausted || (!room && wasRefused) ? "full" : levelOf(room);
      if (level !== this.#report.level && (level === "low" || level === "full"))
        this.#log.warn({ ...room }, WARNINGS[level]);
      this.#report = { level, room };
    } catch {
      // The store is away, which is reported elsewhere. The last report stands.
    }
    this.#checkedAt = performance.now();
    return this.#report;
  }

  /** Whether the reserve is whole. */
  #refill(): Promise<boolean> {
    this.#refilling ??= this.#refillOnce()
      .then((isWhole) => {
        if (isWhole) this.#isExhausted = false;
        return isWhole;
      })
      .finally(() => (this.#refilling = undefined));
    return this.#refilling;
  }

  async #refillOnce(): Promise<boolean> {
    const volume = this.#volume;
    try {
      for (let held = await volume.countReserve(); held < RESERVE_PIECES; held++) {
        // What was just given up is left to the removal that needed it, in this process or another.
        if (performance.now() - this.#shrunkAt < RETRY_MS) return false;
        const { freeBytes = Infinity } = (await volume.measure()) ?? {};
        if (freeBytes < 2 * PIECE_BYTES) return false;
        await volume.growReserve();
      }
      return true;
    } catch (error) {
      if (!(error instanceof LogFullError)) throw error;
      this.#noteRefusal();
      return false;
    }
  }
}
