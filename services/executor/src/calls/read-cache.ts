import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Json, JsonObject } from "@reprise/util/json";
import type { ResolvedTool } from "../tools/toolbox.ts";

export interface CachedCall {
  readonly state: RunState;
  readonly tool: ResolvedTool;
  readonly args: JsonObject;
}

export type Keep = (value: Json, durationMs: number) => void;

/** A way to answer a read without sending it. Policy has already allowed the read, and a hit is journalled. */
export interface ReadCache {
  readonly name: "cache" | "speculation";
  /** `keep` is given the value and the time it took, if the read is then sent after all, and succeeds. */
  lookUp(read: CachedCall): Promise<{ readonly value: Json } | { readonly keep?: Keep | undefined }>;
  /** Awaited before a write leaves, and again before the program or a person hears how it went. */
  invalidate(tenant: string, tool: string): Promise<void>;
  /** Hears every event that this executor records, with the state just after it. It must not throw. */
  observe?(event: RunEvent, state: RunState): void;
  /** Drops all that it keeps of the tenant's calls and results. */
  forget(tenant: string): void;
}
