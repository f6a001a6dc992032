import type { Program, Trace } from "@reprise/contracts";
import { type Json, parseJson } from "@reprise/util/json";
import { LRUCache } from "lru-cache";
import { digest } from "../digest.ts";
import type { Lesson } from "../history/episode.ts";
import { lessonOfRun } from "../history/lessons.ts";
import { WorkerClient } from "../workers/worker-client.ts";
import type { Generalised } from "./generalise.ts";

/** Every service keeps every capability in memory. */
const CODE_CHARS_MAX = 64_000;
const ARGS_CHARS_MAX = 1_000_000;
const REMEMBERED_MAX = 500;
const IDLE_MS = 60_000;
/** With the default limits, a worker that is never idle lets some 200 MB of garbage gather. */
const HEAP = { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 256 };

const unfit = (reason: string): Generalised => ({ kind: "unfit", reason, secrets: [] });

/** Generalises programs in a worker, which is started when it is needed and ends when it is idle. */
export class ProgramReader {
  readonly #remembered = new LRUCache<string, Generalised>({ max: REMEMBERED_MAX });
  #worker: WorkerClient<string, string> | undefined;
  #idle: NodeJS.Timeout | undefined;
  #isStopped = false;

  async generalise({ program, args, wasSteered }: Trace): Promise<Generalised> {
    const general = await this.#read(program, args);
    if (!wasSteered) return general;
    const reason = "a command changed what it did, so its program would do something else";
    return { kind: "unfit", reason, secrets: general.secrets };
  }

  async study(trace: Trace): Promise<Lesson> {
    return lessonOfRun(trace, await this.generalise(trace));
  }

  /** They are not kept by tenant, so all go. */
  forget(): void {
    this.#remembered.clear();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    clearTimeout(this.#idle);
    await this.#worker?.terminate();
  }

  async #read(program: Program | undefined, args: Json): Promise<Generalised> {
    if (!program) return unfit("it has no program");
    if (JSON.stringify(program).length > CODE_CHARS_MAX)
      return unfit(`its code is longer than ${CODE_CHARS_MAX} characters`);
    const request = JSON.stringify({ program, args: args ?? null });
    if (request.length > ARGS_CHARS_MAX)
      return unfit(`its arguments are longer than ${ARGS_CHARS_MAX} characters`);
    const key = digest(request);
    const general = this.#remembered.get(key) ?? (await this.#ask(request));
    this.#remembered.set(key, general);
    return general;
  }

  async #ask(request: string): Promise<Generalised> {
    if (this.#isStopped) throw new Error("The learner is stopping.");
    const worker = this.#worker?.isAlive
      ? this.#worker
      : new WorkerClient<string, string>("programs.js", undefined, HEAP);
    this.#worker = worker;
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => {
      this.#worker = undefined;
      void worker.terminate();
    }, IDLE_MS).unref();
    return parseJson(await worker.ask(request)) as Generalised;
  }
}
