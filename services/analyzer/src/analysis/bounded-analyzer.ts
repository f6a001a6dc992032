// TypeScript's parser backtracks, so a few hundred bytes can keep it busy for hours. No program may stall a service.
// Budgets count CPU time, so that a busy machine never makes a valid program fail.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createContext, Script } from "node:vm";
import { Worker } from "node:worker_threads";
import { resetParser } from "@reprise/language/syntax";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import { parseJson } from "@reprise/util/json";
import { builtFile } from "@reprise/util/package-files";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { analyze, type AnalysisRequest, type AnalysisResult, sourceText } from "./analyze.ts";

export interface AnalysisBudget {
  /** A longer program goes straight to a worker. */
  readonly inlineChars: number;
  /** How long the main thread tries before it hands a program to a worker. */
  readonly inlineMs: number;
  /** A worker's time, its start included, with `workerMsPerKb` more for each kilobyte of the program. */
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
const WORKER_POLL_MS = 200;
/** When the main thread got under half of its time-out from the machine, it tries once more, this much longer. */
const BUSY_MACHINE_FACTOR = 4;

const totalMs = ({ user, system }: NodeJS.CpuUsage): number => (user + system) / 1000;

export class BoundedAnalyzer {
  readonly #budget: AnalysisBudget;
  readonly #workers = pLimit(WORKERS_MAX);
  readonly #tenantQueues = new LRUCache<string, LimitFunction>({ max: TENANT_QUEUES_MAX });
  readonly #mainThread = new MainThreadBudget();
  // `vm` is here for its time-out alone. The job is our own function; no submitted code runs.
  readonly #timed = { script: new Script("job()"), context: createContext({ job: undefined }) };

  constructor(budget: AnalysisBudget = DEFAULT_BUDGET) {
    this.#budget = budget;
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
    const worker = new Worker(builtFile("analysis-worker.js"), {
      workerData: JSON.stringify(request),
      resourceLimits: { maxOldGenerationSizeMb: workerHeapMb, stackSizeMb: WORKER_STACK_MB },
    });
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, stopping]);
    try {
      return await Promise.race([
        once(worker, "message", { signal }).then(
          ([text]) => parseJson(text as string) as unknown as AnalysisResult,
        ),
        untilSpent(worker, cpuMs, signal).then(() => overBudget(`${cpuMs} ms`)),
      ]);
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw thrown;
      return overBudget(`${workerHeapMb} MB`);
    } finally {
      done.abort();
      await worker.terminate();
    }
  }
}

async function untilSpent(worker: Worker, cpuMs: number, signal: AbortSignal): Promise<void> {
  for (let spentMs = 0; spentMs < cpuMs;) {
    await sleep(WORKER_POLL_MS, undefined, { signal });
    // A worker that is starting or has just ended cannot be asked.
    spentMs = await worker.cpuUsage().then(totalMs, () => 0);
  }
}

function overBudget(budget: string): AnalysisResult {
  const message = `Reading the program takes more than ${budget}. Shorten it, or nest its brackets less deeply.`;
  return { kind: "refused", error: { name: "LimitError", message } };
}
