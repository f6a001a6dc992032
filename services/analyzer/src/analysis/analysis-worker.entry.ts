// Analyzes large or slow programs off the main thread, one at a time.
import { threadId } from "node:worker_threads";
import { parseJson } from "@reprise/util/json";
import { type AnalysisRequest, analyze } from "./analyze.ts";

export interface WorkerJob {
  /** Request and result cross threads as text, which is faster than a structured clone and keeps exact integers. */
  readonly request: string;
  /** Shared memory for the thread's id, and its CPU clock in ms at the job's start. The pool tells neither. */
  readonly start: Int32Array;
}

export default function analyzeInWorker({ request, start }: WorkerJob): string {
  const { user, system } = process.threadCpuUsage();
  Atomics.store(start, 1, (user + system) / 1000);
  Atomics.store(start, 0, threadId);
  return JSON.stringify(analyze(parseJson(request) as unknown as AnalysisRequest));
}
