import type { RunRef } from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import { readInBackground } from "../calls/background-read.ts";
import type { ResolvedTool, Toolbox, ToolRequest } from "../tools/toolbox.ts";

type Caller = RunRef & Pick<ToolRequest, "person">;

export type ReadUsage = { readonly isHit: true; readonly savedMs: number } | { readonly isHit: false };

/** However much staleness a tool tolerates, memory is not held for longer. */
const PARKED_MS_MAX = 10 * 60_000;

/** A read that was sent on a prediction. It is either used once, or wasted. */
export class SpeculativeRead {
  /** Nothing if the read failed: the run's own call then finds out why. */
  readonly value: Promise<Json | undefined>;
  readonly #tool: ResolvedTool;
  readonly #sentAt = Date.now();
  readonly #cancellation = new AbortController();
  readonly #expiry: NodeJS.Timeout;
  #onUsage: ((usage: ReadUsage) => void) | undefined;
  #answeredAt = Infinity;
  #isClaimed = false;

  constructor(
    toolbox: Toolbox,
    run: Caller,
    tool: ResolvedTool,
    args: JsonObject,
    onUsage: (usage: ReadUsage) => void,
  ) {
    this.#tool = tool;
    this.#onUsage = onUsage;
    this.#expiry = setTimeout(() => this.discard(), Math.min(tool.staleOkMs ?? 0, PARKED_MS_MAX)).unref();
    this.value = this.#fetch(toolbox, run, tool, args);
  }

  /** `tool` is as the policy has it now, which may be stricter than when the read was sent. */
  async claim(tool: ResolvedTool): Promise<Json | undefined> {
    if (this.#isClaimed) return undefined;
    this.#isClaimed = true;
    const askedAt = Date.now();
    const hasChanged = tool.digest !== this.#tool.digest || tool.source !== this.#tool.source;
    if (hasChanged || askedAt - this.#sentAt > (tool.staleOkMs ?? 0)) this.discard();
    clearTimeout(this.#expiry);
    const value = this.#onUsage && (await this.value);
    if (!this.#onUsage) return undefined;
    this.#end({ isHit: true, savedMs: Math.min(askedAt, this.#answeredAt) - this.#sentAt });
    return value;
  }

  discard(): void {
    this.#end({ isHit: false });
    this.#cancellation.abort();
  }

  async #fetch(toolbox: Toolbox, caller: Caller, tool: ResolvedTool, args: JsonObject) {
    const { signal } = this.#cancellation;
    const result = await readInBackground(toolbox, { ...caller, tool, args, signal }).catch(() => undefined);
    this.#answeredAt = Date.now();
    if (result?.kind === "value" && !signal.aborted) return result.value;
    this.discard();
    return undefined;
  }

  #end(usage: ReadUsage): void {
    clearTimeout(this.#expiry);
    const onUsage = this.#onUsage;
    this.#onUsage = undefined;
    onUsage?.(usage);
  }
}
