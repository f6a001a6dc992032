import { type ResourceLimits, Worker } from "node:worker_threads";
import { builtFile } from "@reprise/util/package-files";

export type WorkerReply<Reply> =
  | { readonly id: number; readonly reply: Reply }
  | { readonly id: number; readonly error: { readonly message: string; readonly code?: string | undefined } };

/**
 * Request and reply with one worker thread that runs `serveRequests`. `piscina` does not fit: it pipes a worker's
 * stdout to the process's, drops an error's `code`, by which the database tells a failed statement from damage, and
 * replaces a dead worker unasked, though PGlite's holds an open transaction.
 */
export class WorkerClient<Request, Reply> {
  readonly #worker: Worker;
  readonly #waiting = new Map<number, PromiseWithResolvers<Reply>>();
  #nextId = 0;
  #end: Error | undefined;

  /** `file` is the worker's bundle, such as `pglite.js`. */
  constructor(file: string, workerData?: unknown, resourceLimits?: ResourceLimits) {
    // The process's stdout may carry MCP, so what a library prints must not reach it.
    this.#worker = new Worker(builtFile(file), { workerData, resourceLimits, stdout: true, execArgv: [] });
    this.#worker.stdout.resume();
    this.#worker.on("message", (message: WorkerReply<Reply>) => this.#settle(message));
    this.#worker.on("error", (error: Error) => this.#fail(error));
    this.#worker.on("exit", () => this.#fail(new Error(`The worker ${file} has stopped.`)));
  }

  get isAlive(): boolean {
    return this.#end === undefined;
  }

  ask(request: Request): Promise<Reply> {
    if (this.#end) return Promise.reject(this.#end);
    const id = this.#nextId++;
    const waiter = Promise.withResolvers<Reply>();
    this.#worker.postMessage({ id, request });
    this.#waiting.set(id, waiter);
    return waiter.promise;
  }

  /** Interrupts whatever the worker is doing. */
  async terminate(): Promise<void> {
    await this.#worker.terminate();
  }

  #settle(message: WorkerReply<Reply>): void {
    const waiter = this.#waiting.get(message.id);
    this.#waiting.delete(message.id);
    if ("reply" in message) waiter?.resolve(message.reply);
    else waiter?.reject(Object.assign(new Error(message.error.message), { code: message.error.code }));
  }

  #fail(error: Error): void {
    this.#end ??= error;
    for (const waiter of this.#waiting.values()) waiter.reject(this.#end);
    this.#waiting.clear();
  }
}
