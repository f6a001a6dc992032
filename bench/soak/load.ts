import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { TestTenant } from "../../tests/support/tenants.ts";
import { tenantWithLab } from "../support/lab-tenant.ts";
import type { Deployment } from "./deployment.ts";
import { JOBS } from "./jobs.ts";

const TENANTS = 4;
/** A machine that cannot keep up gets a lower rate, and not a queue that grows. */
const AT_ONCE_MAX = 32;

/** Each job as often as its weight says, spread evenly. */
const ROUND = Object.entries(JOBS)
  .flatMap(([name, { weight }]) =>
    Array.from({ length: weight }, (_, at) => ({ name, at: (at + 0.5) / weight })),
  )
  .sort((a, b) => a.at - b.at)
  .map(({ name }) => name);

/** Jobs at a steady rate, for a few tenants that stay. */
export class Load {
  readonly faults: string[] = [];
  readonly tenants: readonly TestTenant[];
  started = 0;
  readonly #deployment: Deployment;
  readonly #counts = new Map<string, number>();

  private constructor(deployment: Deployment, tenants: readonly TestTenant[]) {
    this.#deployment = deployment;
    this.tenants = tenants;
  }

  /** Each tenant does every job, so that whatever is made at first use is there before anything is counted. */
  static async warm(deployment: Deployment): Promise<Load> {
    const tenants = await Promise.all(
      Array.from({ length: TENANTS }, () => tenantWithLab(deployment.operator, deployment.lab)),
    );
    const load = new Load(deployment, tenants);
    const names = Object.keys(JOBS).flatMap((name) => tenants.map(() => name));
    await pLimit(TENANTS).map(names, (name) => load.#go(name));
    return load;
  }

  async keepUp(perSecond: number, durationMs: number): Promise<void> {
    const going = new Set<Promise<void>>();
    const endAt = performance.now() + durationMs;
    while (performance.now() < endAt) {
      const job = this.#go(ROUND[this.started % ROUND.length]!).then(() => void going.delete(job));
      going.add(job);
      await sleep(1000 / perSecond);
      if (going.size >= AT_ONCE_MAX) await Promise.race(going);
    }
    await Promise.all(going);
  }

  async #go(name: string): Promise<void> {
    const n = this.#counts.get(name) ?? 0;
    this.#counts.set(name, n + 1);
    this.started++;
    try {
      // Shifted each time round, or a tenant would only ever get the job's even cases, or only its odd ones.
      await JOBS[name]!.go(this.tenants[(n + Math.floor(n / TENANTS)) % TENANTS]!, n, this.#deployment);
    } catch (error) {
      this.faults.push(`${name}: ${String(error)}`);
    }
  }
}
