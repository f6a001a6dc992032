import { type ChildProcess, spawn } from "node:child_process";
import { builtFile } from "@reprise/util/package-files";

export type WorkerReply<Reply> =
  | { readonly id: number; readonly reply: Reply }
  | { readonly id: number; readonly error: { readonly message: string; readonly code?: string | undefined } };

interface WorkerOptions {
  readonly args?: readonly string[];
  /** For Node and V8. */
  readonly flags?: readonly string[];
}

const COMMON_FLAGS = [
  // Left to itself, V8 lets a busy worker's short-lived garbage take ever more room.
  "--max-semi-space-size=4",
  // Only the hottest WebAssembly is optimized. The default takes twice the processor time, and up to 200 MB more.
  "--wasm-tiering-budget=200000000",
  "--wasm-lazy-validation",
  "--disable-warning=ExperimentalWarning",
];

/**
 * Request and reply with one worker that runs `serveRequests`. It is a process, because a thread that has run
 * WebAssembly leaves 80 to 180 MB behind when it ends, and cannot have V8 flags of its own.
 */
export class WorkerClient<Request, Reply> {
  readonly #worker: ChildProcess;
  readonly #ended = Promise.withResolvers<void>();
  readonly #waiting = new Map<number, PromiseWithResolvers<Reply>>();
  #nextId = 0;
  #end: Error | undefined;

  /** `file` is the worker's bundle, such as `pglite.js`. */
  constructor(file: string, { args = [], flags = [] }: WorkerOptions = {}) {
    this.#worker = spawn(process.execPath, [...COMMON_FLAGS, ...flags, builtFile(file), ...args], {
      // This process's stdout may carry MCP, so what a library prints must not reach it. The last is `PARENT_PIPE_FD`.
      stdio: ["ignore", "ignore", "inherit", "ipc", "pipe"],
      serialization: "advanced",
      windowsHide: true,
    });
    this.#worker.on("message", (message) => this.#settle(message as WorkerReply<Reply>));
    this.#worker.on("error", (error) => this.#fail(error));
    this.#worker.on("close", (code, signal) => {
      this.#fail(new Error(`The worker ${file} has stopped (${signal ?? code}).`));
      this.#ended.resolve();
    });
  }

  get isAlive(): boolean {
    return this.#end === undefined;
  }

  ask(request: Request): Promise<Reply> {
    if (this.#end) return Promise.reject(this.#end);
    const id = this.#nextId++;
    const waiter = Promise.withResolvers<Reply>();
    this.#worker.send({ id, request });
    this.#waiting.set(id, waiter);
    return waiter.promise;
  }

  /** Interrupts whatever the worker is doing. */
  terminate(): Promise<void> {
    this.#worker.kill("SIGKILL");
    return this.#ended.promise;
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
