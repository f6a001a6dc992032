// A worker's side of `WorkerPool`.
import { threadId } from "node:worker_threads";
import { threadCpuMs } from "@reprise/util/cpu-time";
import { parseJson } from "@reprise/util/json";

export interface Job {
  /** Request and result cross threads as text, which is faster than a structured clone and keeps exact integers. */
  readonly request: string;
  /** Shared memory for the thread's id, and its CPU clock in ms at the job's start. The pool tells neither. */
  readonly start: Int32Array;
}

export type JobHandler = (job: Job) => string;

export function jobHandler<Request>(work: (request: Request) => unknown): JobHandler {
  return ({ request, start }) => {
    Atomics.store(start, 1, threadCpuMs());
    Atomics.store(start, 0, threadId);
    return JSON.stringify(work(parseJson(request) as Request));
  };
}
