import type { Program, Trace } from "@reprise/contracts";
import { type Json, parseJson } from "@reprise/util/json";
import { LRUCache } from "lru-cache";
import { IdleTimer } from "../jobs/idle-timer.ts";
import { WorkerClient } from "../jobs/worker-client.ts";
import { digest } from "../text/digest.ts";
import { CODE_CHARS_MAX, type FileReading } from "./file-format.ts";
import type { Generalized } from "./generalize.ts";

const ARGS_CHARS_MAX = 1_000_000;
const CACHED_MAX = 500;
/** With the default limits, a worker that is never idle lets some 200 MB of garbage gather. */
const FLAGS = ["--max-old-space-size=256"];

const unsupported = (reason: string): Generalized => ({ kind: "unsupported", reason, secrets: [] });

/** Generalizes programs in a worker, which is started when it is needed and ends when it is idle. */
export class ProgramGeneralizer {
  readonly #cache = new LRUCache<string, Generalized>({ max: CACHED_MAX });
  readonly #idle = new IdleTimer(() => void this.#endWorker());
  #worker: WorkerClient<string, string> | undefined;
  #isStopped = false;

  async generalize({ program, args, wasSteered }: Trace): Promise<Generalized> {
    const general = await this.#read(program, args);
    if (!wasSteered) return general;
    const reason = "a command changed what it did, so its program would do something else";
    return { kind: "unsupported", reason, secrets: general.secrets };
  }

  readFile(file: string): Promise<FileReading> {
    return this.#ask(JSON.stringify({ file }));
  }

  /** They are not kept by tenant, so all go. */
  clearCache(): void {
    this.#cache.clear();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#endWorker();
  }

  async #endWorker(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }

  async #read(program: Program | undefined, args: Json): Promise<Generalized> {
    if (!program) return unsupported("it has no program");
    if (JSON.stringify(program).length > CODE_CHARS_MAX)
      return unsupported(`its code is longer than ${CODE_CHARS_MAX} characters`);
    const request = JSON.stringify({ program, args: args ?? null });
    if (request.length > ARGS_CHARS_MAX)
      return unsupported(`its arguments are longer than ${ARGS_CHARS_MAX} characters`);
    const key = digest(request);
    const general = this.#cache.get(key) ?? (await this.#ask<Generalized>(request));
    this.#cache.set(key, general);
    return general;
  }

  async #ask<Reply>(request: string): Promise<Reply> {
    if (this.#isStopped) throw new Error("The learner is stopping.");
    const worker = this.#worker?.isAlive
      ? this.#worker
      : new WorkerClient<string, string>("programs.js", { flags: FLAGS });
    this.#worker = worker;
    return parseJson(await this.#idle.during(() => worker.ask(request))) as Reply;
  }
}
