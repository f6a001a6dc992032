import type { Bus } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  changedQuotas,
  defaultQuotasOf,
  type OwnQuotas,
  type Principal,
  QUOTA_NAMES,
  type QuotaChange,
  type Quotas,
  quotasInForce,
  RefusedError,
  type RunRef,
  type Usage,
} from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { sameJson } from "@reprise/util/json";
import { checkVersion, type ExpectedVersions, versionOf } from "../routing/versions.ts";
import { RateLimiter } from "./rate-limiter.ts";
import { RunSlots } from "./run-slots.ts";
import { StorageGauge } from "./storage-gauge.ts";
import { unfinishedRuns } from "./unfinished-runs.ts";

interface Dependencies extends Pick<Config, "quotas"> {
  readonly bus: Bus;
  readonly control: Control;
}

/** Holds each tenant to its quotas. They are folded in memory, so one that a tenant does not have costs nothing. */
export class QuotaEnforcer {
  readonly #rate: RateLimiter;
  readonly #slots: RunSlots;
  readonly #gauge: StorageGauge;

  constructor(private readonly deps: Dependencies) {
    const { bus } = deps;
    this.#rate = new RateLimiter(bus.records);
    this.#slots = new RunSlots(bus);
    this.#gauge = new StorageGauge(bus.storage);
  }

  async admitRequest(tenant: string): Promise<void> {
    const { requestsPerMinute } = await this.#inForce(tenant);
    if (requestsPerMinute !== undefined) await this.#rate.admit(tenant, requestsPerMinute);
  }

  async admitData(tenant: string): Promise<void> {
    await this.deps.bus.space.admit();
    const { storedBytes } = await this.#inForce(tenant);
    if (storedBytes !== undefined) await this.#gauge.admit(tenant, storedBytes);
  }

  /** Calls `start` if all three quotas allow one more run. */
  async admitRun<Started>(ref: RunRef, start: () => Promise<Started>): Promise<Started> {
    await this.admitRequest(ref.tenant);
    await this.admitData(ref.tenant);
    const { concurrentRuns } = await this.#inForce(ref.tenant);
    if (concurrentRuns === undefined) return start();
    await this.#slots.take(ref, concurrentRuns);
    try {
      return await start();
    } catch (error) {
      // After any other failure the run may exist all the same.
      if (error instanceof RefusedError && error.code !== "unavailable") await this.#slots.release(ref);
      throw error;
    }
  }

  /** It counts as a request, and as a run for as long as it lasts. It stores nothing. */
  async admitDryRun<Result>(ref: RunRef, work: () => Promise<Result>): Promise<Result> {
    await this.admitRequest(ref.tenant);
    const { concurrentRuns } = await this.#inForce(ref.tenant);
    if (concurrentRuns === undefined) return work();
    await this.#slots.take(ref, concurrentRuns);
    return work().finally(() => this.#slots.release(ref));
  }

  async change(
    by: Principal,
    tenant: string,
    change: QuotaChange,
    expected: ExpectedVersions,
  ): Promise<void> {
    const before = this.#withDefaults(tenant, await this.deps.control.quotas.latest(tenant));
    if (before.concurrentRuns === undefined) await this.#slots.reset(tenant);
    await this.deps.control.quotas.update(tenant, (own) => {
      const quotas = changedQuotas(own, change);
      if (sameJson(own, quotas)) return undefined;
      checkVersion(expected, {
        what: `A quota of ${tenant}`,
        versions: [versionOf(own)],
        replaces: QUOTA_NAMES.some((name) => name in own && own[name] !== quotas[name]),
      });
      return { type: "quotas.set", by, quotas };
    });
  }

  async usage(tenant: string): Promise<Usage> {
    const own = await this.deps.control.quotas.latest(tenant);
    const quotas = this.#withDefaults(tenant, own);
    const { requestsPerMinute, concurrentRuns } = quotas;
    const [requestsLeft, unfinished, storedBytes] = await Promise.all([
      requestsPerMinute === undefined ? undefined : this.#rate.left(tenant, requestsPerMinute),
      concurrentRuns === undefined
        ? unfinishedRuns(this.deps.bus, tenant).then(({ size }) => size)
        : this.#slots.inUse(tenant),
      this.#gauge.measure(tenant),
    ]);
    return {
      tenant,
      quotas,
      own,
      version: versionOf(own),
      requestsLeft,
      unfinishedRuns: unfinished,
      storedBytes,
    };
  }

  forget(tenant: string): void {
    this.#gauge.forget(tenant);
  }

  async #inForce(tenant: string): Promise<Quotas> {
    return this.#withDefaults(tenant, await this.deps.control.quotas.current(tenant));
  }

  #withDefaults(tenant: string, own: OwnQuotas): Quotas {
    return quotasInForce(defaultQuotasOf(tenant, this.deps.quotas), own);
  }
}
