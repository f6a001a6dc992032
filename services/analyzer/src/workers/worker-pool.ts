// Threads that start on first need and end when idle. A job's budget counts CPU time, so that a busy machine never
// makes it fail.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { totalMs } from "@reprise/util/cpu-time";
import { parseJson } from "@reprise/util/json";
import { builtFile } from "@reprise/util/package-files";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import type { Piscina } from "piscina";
import type { Job } from "./job.ts";

interface PoolOptions {
  /** The bundle of a worker's entry. */
  readonly file: string;
  /** The pool has one more, so that a tenant which keeps its own busy leaves one free. */
  readonly workersPerTenant: number;
  readonly heapMb: number;
  readonly idleMs: number;
}

interface JobOptions {
  readonly cpuMs: number;
  /** Ends the job's worker. The job then rejects. */
  readonly stopping?: AbortSignal;
  /** The job rejects if this comes before its turn. Later it changes nothing, and the worker stays warm. */
  readonly unwanted?: AbortSignal;
}

type Outcome<Result> =
  | { readonly kind: "done"; readonly result: Result }
  /** `budget` is the one that was passed, with its unit. */
  | { readonly kind: "over_budget"; readonly budget: string };

const TENANT_QUEUES_MAX = 1000;
const STACK_MB = 8;
const POLL_MS = 200;

export class WorkerPool<Request, Result> {
  readonly #options: PoolOptions;
  #pool: Promise<Piscina<Job, string>> | undefined;
  /** The pool's own queue is not used: a job in it is stranded when the worker that it waits for is aborted. */
  readonly #workers: LimitFunction;
  readonly #tenantQueues = new LRUCache<string, LimitFunction>({ max: TENANT_QUEUES_MAX });

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#workers = pLimit(options.workersPerTenant + 1);
  }

  run(tenant: string, request: Request, options: JobOptions): Promise<Outcome<Result>> {
    const queue = this.#tenantQueues.get(tenant) ?? pLimit(this.#options.workersPerTenant);
    this.#tenantQueues.set(tenant, queue);
    return queue(() => this.#workers(() => this.#runNow(request, options)));
  }

  async close(): Promise<void> {
    await (await this.#pool)?.destroy();
  }

  /** Most processes never need a worker, so none loads the library as it starts. */
  async #openPool(): Promise<Piscina<Job, string>> {
    const { Piscina } = await import("piscina");
    const { file, idleMs, heapMb } = this.#options;
    const pool = new Piscina<Job, string>({
      filename: builtFile(file),
      minThreads: 0,
      maxThreads: this.#workers.concurrency,
      idleTimeout: idleMs,
      resourceLimits: { maxOldGenerationSizeMb: heapMb, stackSizeMb: STACK_MB },
    });
    // A worker could not start. The jobs that wait for one listen too, and fail.
    return pool.on("error", () => {});
  }

  async #runNow(request: Request, { cpuMs, stopping, unwanted }: JobOptions): Promise<Outcome<Result>> {
    const pool = await (this.#pool ??= this.#openPool());
    stopping?.throwIfAborted();
    unwanted?.throwIfAborted();
    const job = { request: JSON.stringify(request), start: new Int32Array(new SharedArrayBuffer(8)) };
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, ...(stopping ? [stopping] : [])]);
    try {
      return await Promise.race<Outcome<Result>>([
        pool.run(job, { signal }).then((text) => ({ kind: "done", result: parseJson(text) as Result })),
        this.#untilSpent(pool, job, cpuMs, signal).then(() => ({
          kind: "over_budget",
          budget: `${cpuMs} ms`,
        })),
        once(pool, "error", { signal }).then(([error]) => Promise.reject(error)),
      ]);
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw thrown;
      return { kind: "over_budget", budget: `${this.#options.heapMb} MB` };
    } finally {
      done.abort();
    }
  }

  async #untilSpent(
    pool: Piscina<Job, string>,
    { start }: Job,
    cpuMs: number,
    signal: AbortSignal,
  ): Promise<void> {
    for (let spentMs = 0; spentMs < cpuMs;) {
      await sleep(POLL_MS, undefined, { signal });
      const worker = pool.threads.find(({ threadId }) => threadId === Atomics.load(start, 0));
      // A worker that has just ended cannot be asked.
      if (worker) spentMs = (await worker.cpuUsage().then(totalMs, () => 0)) - Atomics.load(start, 1);
    }
  }
}
