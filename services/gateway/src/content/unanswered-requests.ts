import { hash } from "node:crypto";
import type { Bus } from "@reprise/bus";
import { type Principal, RefusedError, type RunView } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import type { Runs } from "../runs/runs.ts";

/** How long the outcome of a run that had to wait is held for its request to come again. */
const UNCOLLECTED_MS = 3_600_000;

export type Wait = Pick<Parameters<Runs["view"]>[2], "waitMs" | "signal">;

/** `request` is all that tells it from the key's other requests. */
const keyOf = (by: Principal, request: unknown): string =>
  `request/${hash("sha256", canonicalJson([by.id, request]))}`;

/**
 * MCP gives a client no handle on a request that has to wait. So the same request from the same key joins the run of
 * the first, until its outcome has been given once.
 */
export class UnansweredRequests {
  constructor(private readonly deps: { readonly bus: Pick<Bus, "records">; readonly runs: Runs }) {}

  async runOf(by: Principal, request: unknown, wait: Wait): Promise<RunView | undefined> {
    const record = await this.deps.bus.records.get(by.tenant, keyOf(by, request));
    if (!record) return undefined;
    const view = await this.deps.runs.view(by, record.value, wait).catch((error: unknown) => {
      if (error instanceof RefusedError && error.code === "not_found") return undefined;
      throw error;
    });
    if (view && Date.now() - (view.endedAt ?? Infinity) <= UNCOLLECTED_MS) return view;
    await this.forget(by, request, record.value);
    return undefined;
  }

  async keep(by: Principal, request: unknown, run: string): Promise<void> {
    await this.deps.bus.records.put(by.tenant, keyOf(by, request), run);
  }

  /** Unless a later run has taken its place. */
  async forget(by: Principal, request: unknown, run: string): Promise<void> {
    const { records } = this.deps.bus;
    const key = keyOf(by, request);
    if ((await records.get(by.tenant, key))?.value === run) await records.delete(by.tenant, key);
  }
}
