import { randomUUID } from "node:crypto";
import type { Records } from "@reprise/bus";
import type { Capability, EventOf, RunEvent, Submission } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { canonicalJson, type Json, sameJson } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";
import { cacheScopeOf } from "../calls/acting-person.ts";
import type { Binding } from "../calls/pin-capability.ts";
import { checkPolicy } from "../calls/policy-check.ts";
import type { NewEvent } from "../journal/journal-writer.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { CacheStore, Slot } from "./cache-store.ts";
import { readStamps, scopesOf, type Stamped } from "./stamps.ts";

interface Cached {
  readonly value: Json;
  readonly stamps: Stamped;
  /** The digest, source and cache scope of each tool that it called. */
  readonly tools: Readonly<Record<string, string>>;
}

/** A call that missed, and whose result will be kept if it turns out only to read. */
interface Watched extends Omit<Cached, "value"> {
  readonly slot: Slot;
  readonly ttlMs: number;
  readonly startedAt: number;
  /** The time of its reads, one after another. */
  readMs: number;
  /** The run was steered or waited for a decision meanwhile, so the clock overstates what the call takes. */
  wasHeld?: true;
}

function isInside(state: RunState, within: string | undefined, call: string): boolean {
  return (
    within !== undefined && (within === call || isInside(state, state.capabilities.get(within)?.within, call))
  );
}

/** Whether the result would stand for more than allowed, successful reads of the capability's known tools. */
function isUncacheable(event: RunEvent, state: RunState, id: string, { tools }: Watched): boolean {
  if (event.type === "question.asked" || event.type === "undo.registered") return true;
  if (event.type !== "call.requested" && event.type !== "call.settled") return false;
  const call = state.calls.get(event.call);
  if (!call || !isInside(state, call.within, id)) return false;
  return !Object.hasOwn(tools, call.tool) || call.outcome?.kind === "error" || call.from === "speculation";
}

function noteTime(event: RunEvent, state: RunState, id: string, watched: Watched): void {
  if (event.type === "decision.opened" || event.type === "command.accepted") watched.wasHeld = true;
  if (event.type === "call.settled" && isInside(state, state.calls.get(event.call)?.within, id))
    watched.readMs += event.durationMs ?? 0;
}

/** Results of read-only capabilities, for those that are configured to keep them. */
export class CapabilityResults {
  readonly #store: CacheStore;
  readonly #records: Records;
  readonly #toolbox: Toolbox;
  /** Any change to a definition makes a new object, and so new keys: even turning its cache off and on again. */
  readonly #definitions = new WeakMap<Capability, string>();
  readonly #watched = new WeakMap<Submission, Map<string, Watched>>();

  constructor(store: CacheStore, records: Records, toolbox: Toolbox) {
    this.#store = store;
    this.#records = records;
    this.#toolbox = toolbox;
  }

  /** Gives the entry that settles the call, on a hit. */
  async lookUp(
    state: RunState,
    wanted: EventOf<"capability.requested">,
    { capability, args, callees }: Extract<Binding, { kind: "bound" }>,
  ): Promise<NewEvent | undefined> {
    const { cache, name, version } = capability;
    const tools = cache && (await this.#allowedReads(state, wanted, capability.tools));
    if (!cache || !tools || !callees) return undefined;

    const { tenant, timeZone } = state.submission;
    const key = [
      [capability, ...callees].map((each) => this.#idOf(each)),
      canonicalJson(args),
      tools,
      state.messages.toArray(),
      state.context,
      state.runtime,
      timeZone,
    ];
    const slot: Slot = { tenant, level: "capabilities", key, group: name };
    const stamps = await readStamps(
      this.#records,
      tenant,
      scopesOf(capability.tools, cache.invalidationTriggers),
    );
    const cached = await this.#store.get<Cached>(slot, (entry) => sameJson(entry.stamps, stamps));
    if (cached) {
      return {
        type: "call.settled",
        call: wanted.call,
        outcome: { kind: "value", value: cached.value },
        from: "cache",
        capability: { name, version },
      };
    }
    const watched = this.#watched.get(state.submission) ?? new Map<string, Watched>();
    this.#watched.set(
      state.submission,
      watched.set(wanted.call, {
        slot,
        stamps,
        tools,
        ttlMs: cache.ttlMs,
        startedAt: performance.now(),
        readMs: 0,
      }),
    );
    return undefined;
  }

  observe(event: RunEvent, state: RunState): void {
    const watched = this.#watched.get(state.submission);
    for (const [id, call] of watched ?? []) {
      noteTime(event, state, id, call);
      const hasEnded = event.type === "capability.ended" && event.call === id;
      if (hasEnded && event.outcome.kind === "value") {
        const cached: Cached = { value: event.outcome.value, stamps: call.stamps, tools: call.tools };
        const durationMs = call.wasHeld ? call.readMs : Math.round(performance.now() - call.startedAt);
        this.#store.set(call.slot, cached, { ttlMs: call.ttlMs, durationMs });
      }
      if (hasEnded || isUncacheable(event, state, id, call)) watched?.delete(id);
    }
  }

  #idOf(definition: Capability): string {
    const id = this.#definitions.get(definition) ?? randomUUID();
    this.#definitions.set(definition, id);
    return id;
  }

  /** A hit passes the caller's policy just as the calls that it stands for would. */
  async #allowedReads(
    state: RunState,
    { permissionSet }: EventOf<"capability.requested">,
    ids: readonly string[],
  ): Promise<Cached["tools"] | undefined> {
    const digests: [string, string][] = [];
    for (const id of ids) {
      const lookup = await this.#toolbox.resolve(state.submission.tenant, pathOfTool(id));
      if (lookup.kind !== "found") return undefined;
      const tool = lookup.found;
      if (
        tool.effect !== "read" ||
        tool.stateful ||
        checkPolicy(state, tool, undefined, permissionSet).verdict !== "allow"
      )
        return undefined;
      const scope = await cacheScopeOf(this.#toolbox, state, tool);
      if (scope === undefined) return undefined;
      digests.push([id, `${tool.digest} ${tool.source} ${scope}`]);
    }
    return Object.fromEntries(digests);
  }
}
