// TypeScript's parser backtracks, so a few hundred bytes can keep it busy for hours. No program may stall a service.
// Budgets count CPU time, so that a busy machine never makes a valid program fail.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import { resetParser } from "@reprise/language/syntax";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import { parseJson } from "@reprise/util/json";
import { builtFile } from "@reprise/util/package-files";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { Piscina } from "piscina";
import type { WorkerJob } from "./analysis-worker.entry.ts";
import { type AnalysisRequest, type AnalysisResult, analyze, sourceText } from "./analyze.ts";

interface AnalysisBudget {
  /** A longer program goes straight to a worker. */
  readonly inlineChars: number;
  /** How long the main thread tries before it hands a program to a worker. */
  readonly inlineMs: number;
  /** A worker's time for one program, with `workerMsPerKb` more for each kilobyte of the program. */
  readonly workerMs: number;
  readonly workerMsPerKb: number;
  readonly workerHeapMb: number;
}

export const DEFAULT_BUDGET: AnalysisBudget = {
  inlineChars: 32_768,
  inlineMs: 500,
  workerMs: 6_000,
  workerMsPerKb: 40,
  workerHeapMb: 2_048,
};

const WORKERS_PER_TENANT = 2;
/** One more, so that a tenant which keeps its own busy leaves one free. */
const WORKERS_MAX = 3;
const TENANT_QUEUES_MAX = 1000;
const WORKER_STACK_MB = 8;
/** Starting a worker costs about a second of CPU time, and keeping one costs its heap. */
const WORKER_IDLE_MS = 10_000;
const WORKER_POLL_MS = 200;
/** When the main thread got under half of its time-out from the machine, it tries once more, this much longer. */
const BUSY_MACHINE_FACTOR = 4;

const totalMs = ({ user, system }: NodeJS.CpuUsage): number => (user + system) / 1000;

export class BoundedAnalyzer {
  readonly #budget: AnalysisBudget;
  readonly #pool: Piscina<WorkerJob, string>;
  /** The pool's own queue is not used: a job in it is stranded when the worker that it waits for is aborted. */
  readonly #workers = pLimit(WORKERS_MAX);
  readonly #tenantQueues = new LRUCache<string, LimitFunction>({ max: TENANT_QUEUES_MAX });
  readonly #mainThread = new MainThreadBudget();
  // `vm` is here for its time-out alone. The job is our own function; no submitted code runs.
  readonly #timed = { script: new Script("job()"), context: createContext({ job: undefined }) };

  constructor(budget: AnalysisBudget = DEFAULT_BUDGET) {
    this.#budget = budget;
    this.#pool = new Piscina({
      filename: builtFile("analysis-worker.js"),
      minThreads: 0,
      maxThreads: WORKERS_MAX,
      idleTimeout: WORKER_IDLE_MS,
      resourceLimits: { maxOldGenerationSizeMb: budget.workerHeapMb, stackSizeMb: WORKER_STACK_MB },
    });
    // A worker could not start. The jobs that wait for one listen too, and fail.
    this.#pool.on("error", () => {});
  }

  /** `signal` ends a worker, and the analysis then rejects. */
  async analyze(tenant: string, request: AnalysisRequest, signal: AbortSignal): Promise<AnalysisResult> {
    const source = sourceText(request.program);
    if (Buffer.byteLength(source) > request.limits.sourceBytes) return analyze(request);
    const mayBlock =
      source.length <= this.#budget.inlineChars && !this.#mainThread.isExhausted(tenant, performance.now());
    const result = mayBlock ? this.#inline(tenant, request) : undefined;
    return result ?? this.#enqueue(tenant, () => this.#inWorker(request, source.length, signal));
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  #enqueue(tenant: string, job: () => Promise<AnalysisResult>): Promise<AnalysisResult> {
    const queue = this.#tenantQueues.get(tenant) ?? pLimit(WORKERS_PER_TENANT);
    this.#tenantQueues.set(tenant, queue);
    return queue(() => this.#workers(job));
  }

  #inline(tenant: string, request: AnalysisRequest): AnalysisResult | undefined {
    const { inlineMs } = this.#budget;
    const before = process.threadCpuUsage();
    const spentMs = (): number => totalMs(process.threadCpuUsage(before));
    let result = this.#within(inlineMs, request);
    if (!result && spentMs() <= inlineMs / 2) result = this.#within(inlineMs * BUSY_MACHINE_FACTOR, request);
    this.#mainThread.charge(tenant, spentMs(), performance.now());
    return result;
  }

  #within(timeoutMs: number, request: AnalysisRequest): AnalysisResult | undefined {
    const { script, context } = this.#timed;
    context.job = () => analyze(request);
    try {
      return script.runInContext(context, { timeout: timeoutMs }) as AnalysisResult;
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw thrown;
      resetParser();
      return undefined;
    } finally {
      context.job = undefined;
    }
  }

  async #inWorker(request: AnalysisRequest, chars: number, stopping: AbortSignal): Promise<AnalysisResult> {
    stopping.throwIfAborted();
    const { workerMs, workerMsPerKb, workerHeapMb } = this.#budget;
    const cpuMs = Math.round(workerMs + (workerMsPerKb * chars) / 1024);
    const job = { request: JSON.stringify(request), start: new Int32Array(new SharedArrayBuffer(8)) };
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, stopping]);
    try {
      return await Promise.race([
        this.#pool.run(job, { signal }).then((text) => parseJson(text) as unknown as AnalysisResult),
        untilSpent(this.#pool, job, cpuMs, signal).then(() => overBudget(`${cpuMs} ms`)),
        once(this.#pool, "error", { signal }).then(([error]) => Promise.reject(error)),
      ]);
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw thrown;
      return overBudget(`${workerHeapMb} MB`);
    } finally {
      done.abort();
    }
  }
}

async function untilSpent(
  pool: Piscina,
  { start }: WorkerJob,
  cpuMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (let spentMs = 0; spentMs < cpuMs;) {
    await sleep(WORKER_POLL_MS, undefined, { signal });
    const worker = pool.threads.find(({ threadId }) => threadId === Atomics.load(start, 0));
    // A worker that has just ended cannot be asked.
    if (worker) spentMs = (await worker.cpuUsage().then(totalMs, () => 0)) - Atomics.load(start, 1);
  }
}

function overBudget(budget: string): AnalysisResult {
  const message = `Reading the program takes more than ${budget}. Shorten it, or nest its brackets less deeply.`;
  return { kind: "refused", error: { name: "LimitError", message } };
}
