// Which earlier write a call would repeat.
import type { EarlierWrite } from "@reprise/contracts";
import { type CallState, earlierWriteId, type RunState } from "@reprise/run";
import { canonicalJson, type JsonObject } from "@reprise/util/json";
import { inputsOf } from "../calls/run-inputs.ts";
import { comparedWith } from "../writes/same-write.ts";
import { differsOnlyInFreshValues, ignoresFreshValues, UUID } from "./fresh-values.ts";

/** A program makes its writes in much the same order again, so only a tool's next few are searched for a likeness. */
const COMPARED_MAX = 100;

export interface Found {
  readonly write: EarlierWrite;
  /**
   * `restamped`: the same but for the present time or a random id. `similar`: the same but for other values that the
   * program made. `same_id`: another write, but with a random id that the earlier one has used.
   */
  readonly likeness: "same" | "restamped" | "similar" | "same_id";
}

const keyOf = (tool: string, args: JsonObject): string => `${tool} ${canonicalJson(args)}`;
const uuidsIn = (args: JsonObject): string[] => JSON.stringify(args).match(UUID) ?? [];

class WritesByKey {
  readonly #writes = new Map<string, Set<EarlierWrite>>();

  add(key: string, write: EarlierWrite): void {
    this.#writes.set(key, (this.#writes.get(key) ?? new Set()).add(write));
  }

  /** Oldest first. One that has been taken over or sent again never comes back, and is forgotten on the way. */
  *open({ pairings }: RunState, key: string): Generator<EarlierWrite> {
    const writes = this.#writes.get(key) ?? new Set();
    for (const write of writes) {
      const pairing = pairings.get(earlierWriteId(write));
      if (pairing === "taken" || pairing === "resent") writes.delete(write);
      else if (pairing !== "asked") yield write;
    }
  }
}

/** Serves one run, whose state only moves forward. */
export class RepeatFinder {
  readonly #byArgs = new WritesByKey();
  readonly #byTool = new WritesByKey();
  readonly #byUuid = new WritesByKey();

  constructor(writes: Iterable<EarlierWrite>) {
    for (const write of writes) {
      const { tool, args, requestedArgs } = write;
      for (const version of [args, requestedArgs ?? args]) this.#byArgs.add(keyOf(tool, version), write);
      this.#byTool.add(tool, write);
      for (const uuid of uuidsIn(args)) this.#byUuid.add(uuid, write);
    }
  }

  find(state: RunState, call: CallState): Found | undefined {
    const [same] = this.#byArgs.open(state, keyOf(call.tool, call.args));
    if (same) return { write: same, likeness: "same" };

    const isUndecided = (write: EarlierWrite): boolean => !state.pairings.has(earlierWriteId(write));
    const next = this.#byTool.open(state, call.tool).filter(isUndecided).take(COMPARED_MAX).toArray();
    const restamped = next.find((write) => differsOnlyInFreshValues(state, call.args, write));
    if (restamped) return { write: restamped, likeness: ignoresFreshValues(state) ? "same" : "restamped" };

    const likenessTo = comparedWith(state, call);
    const similar = next.find((write) => likenessTo({ ...write, id: write.call }));
    if (similar) return { write: similar, likeness: "similar" };

    // With the earlier run's seed, a program that leaves a write out draws that write's id for the next.
    for (const uuid of uuidsIn(call.args)) {
      const write = this.#byUuid.open(state, uuid).find(isUndecided);
      if (write && !inputsOf(state).some((input) => input.includes(uuid)))
        return { write, likeness: "same_id" };
    }
    return undefined;
  }
}
