// TypeScript's parser backtracks, so a few hundred bytes can keep it busy for hours. No program may stall a service.
import { once } from "node:events";
import { createContext, Script } from "node:vm";
import { Worker } from "node:worker_threads";
import { builtFile } from "@reprise/layout";
import { resetParser } from "@reprise/syntax";
import pLimit from "p-limit";
import { analyse, type AnalysisRequest, type AnalysisResult, sourceText } from "./analyse.ts";

export interface AnalysisBudget {
  /** A longer program goes straight to a worker. */
  readonly inlineChars: number;
  /** How long the main thread tries before it hands a program to a worker. */
  readonly inlineMs: number;
  /** A worker's time, with `workerMsPerKb` more for each kilobyte of the program. */
  readonly workerMs: number;
  readonly workerMsPerKb: number;
  readonly workerHeapMb: number;
}

export const DEFAULT_BUDGET: AnalysisBudget = {
  inlineChars: 32_768,
  inlineMs: 500,
  workerMs: 8_000,
  workerMsPerKb: 40,
  workerHeapMb: 2_048,
};

const WORKERS_MAX = 2;
const WORKER_STACK_MB = 8;

export class BoundedAnalyser {
  readonly #budget: AnalysisBudget;
  readonly #workers = pLimit(WORKERS_MAX);
  // `vm` is here for its time-out alone. The job is our own function; no submitted code runs.
  readonly #timed = { script: new Script("job()"), context: createContext({ job: undefined }) };

  constructor(budget: AnalysisBudget = DEFAULT_BUDGET) {
    this.#budget = budget;
  }

  /** `signal` ends a worker, and the analysis then rejects. */
  async analyse(request: AnalysisRequest, signal: AbortSignal): Promise<AnalysisResult> {
    const source = sourceText(request.program);
    const isQuick =
      source.length <= this.#budget.inlineChars || Buffer.byteLength(source) > request.limits.sourceBytes;
    const result = isQuick ? this.#inline(request) : undefined;
    return result ?? this.#workers(() => this.#inWorker(request, source.length, signal));
  }

  #inline(request: AnalysisRequest): AnalysisResult | undefined {
    const { script, context } = this.#timed;
    context.job = () => analyse(request);
    try {
      return script.runInContext(context, { timeout: this.#budget.inlineMs }) as AnalysisResult;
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
    const timeoutMs = Math.round(workerMs + (workerMsPerKb * chars) / 1024);
    const timeout = AbortSignal.timeout(timeoutMs);
    const worker = new Worker(builtFile("analysis-worker.js"), {
      workerData: request,
      resourceLimits: { maxOldGenerationSizeMb: workerHeapMb, stackSizeMb: WORKER_STACK_MB },
    });
    try {
      const [text] = await once(worker, "message", { signal: AbortSignal.any([timeout, stopping]) });
      return JSON.parse(text as string) as AnalysisResult;
    } catch (thrown) {
      if (timeout.aborted) return overBudget(`${timeoutMs} ms`);
      if ((thrown as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY")
        return overBudget(`${workerHeapMb} MB`);
      throw thrown;
    } finally {
      await worker.terminate();
    }
  }
}

function overBudget(budget: string): AnalysisResult {
  const message = `Reading the program takes more than ${budget}. Shorten it, or nest its brackets less deeply.`;
  return { kind: "refused", error: { name: "LimitError", message } };
}
