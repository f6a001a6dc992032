// TypeScript's parser backtracks, so a few hundred bytes can keep it busy for hours. No program may stall a service.
// Budgets count CPU time, so that a busy machine never makes a valid program fail.
import { createContext, Script } from "node:vm";
import { resetParser } from "@reprise/language/syntax";
import { MainThreadBudget } from "@reprise/platform/main-thread-budget";
import { threadCpuMs } from "@reprise/util/cpu-time";
import { WorkerPool } from "../workers/worker-pool.ts";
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
/** Starting a worker costs about a second of CPU time, and keeping one costs its heap. */
const WORKER_IDLE_MS = 10_000;
/** When the main thread got under half of its time-out from the machine, it tries once more, this much longer. */
const BUSY_MACHINE_FACTOR = 4;

export class BoundedAnalyzer {
  readonly #budget: AnalysisBudget;
  readonly #workers: WorkerPool<AnalysisRequest, AnalysisResult>;
  readonly #mainThread = new MainThreadBudget();
  // `vm` is here for its time-out alone. The job is our own function; no submitted code runs.
  readonly #timed = { script: new Script("job()"), context: createContext({ job: undefined }) };

  constructor(budget: AnalysisBudget = DEFAULT_BUDGET) {
    this.#budget = budget;
    this.#workers = new WorkerPool({
      file: "analysis-worker.js",
      workersPerTenant: WORKERS_PER_TENANT,
      heapMb: budget.workerHeapMb,
      idleMs: WORKER_IDLE_MS,
    });
  }

  /** `signal` ends a worker, and the analysis then rejects. */
  async analyze(tenant: string, request: AnalysisRequest, signal: AbortSignal): Promise<AnalysisResult> {
    const source = sourceText(request.program);
    if (Buffer.byteLength(source) > request.limits.sourceBytes) return analyze(request);
    const mayBlock =
      source.length <= this.#budget.inlineChars && !this.#mainThread.isExhausted(tenant, performance.now());
    const result = mayBlock ? this.#inline(tenant, request) : undefined;
    if (result) return result;
    const { workerMs, workerMsPerKb } = this.#budget;
    const cpuMs = Math.round(workerMs + (workerMsPerKb * source.length) / 1024);
    const outcome = await this.#workers.run(tenant, request, { cpuMs, stopping: signal });
    return outcome.kind === "done" ? outcome.result : overBudget(outcome.budget);
  }

  close(): Promise<void> {
    return this.#workers.close();
  }

  #inline(tenant: string, request: AnalysisRequest): AnalysisResult | undefined {
    const { inlineMs } = this.#budget;
    const before = threadCpuMs();
    const spentMs = (): number => threadCpuMs() - before;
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
}

function overBudget(budget: string): AnalysisResult {
  const message = `Reading the program takes more than ${budget}. Shorten it, or nest its brackets less deeply.`;
  return { kind: "refused", error: { name: "LimitError", message } };
}
