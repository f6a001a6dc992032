import type { Control } from "@reprise/control";
import { LRUCache } from "lru-cache";
import { Coalesced } from "../coalesced.ts";
import type { Database } from "../database/database.ts";
import { loadGraph } from "../graph/graph-store.ts";
import { schemaHints } from "../graph/schema-hints.ts";
import { ToolGraph } from "../graph/tool-graph.ts";
import type { Episodes } from "../history/episodes.ts";
import type { History } from "../history/history.ts";
import type { Projector } from "../history/projector.ts";
import { EPISODES_MAX, Memory } from "./memory.ts";

const TENANTS_IN_MEMORY_MAX = 100;
/** With nothing new in the history, how long the tables are trusted not to have been rebuilt by another replica. */
const RECHECK_AFTER_MS = 5000;

interface Held {
  readonly memory: Memory;
  sequence: number;
  checkedAt: number;
  graphOf?: { readonly sequence: number; readonly tools: Memory["tools"] };
}

interface Parts {
  readonly control: Control;
  readonly database: Database;
  readonly history: History;
  readonly projector: Projector;
  readonly episodes: Episodes;
}

/** Keeps each busy tenant's `Memory` in step with the log and the tables. */
export class Memories {
  readonly #parts: Parts;
  readonly #held = new LRUCache<string, Held>({ max: TENANTS_IN_MEMORY_MAX });
  readonly #refresh = new Coalesced((tenant) => this.#catchUp(tenant));
  readonly #analysis = new Coalesced((tenant) => this.#analyze(tenant));

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** With every trace and tool that the log held at the call. Vectors and the graph may lag. */
  async of(tenant: string): Promise<Memory> {
    return (await this.#refresh.run(tenant)).memory;
  }

  /** The same, with its graph brought up to date as well. */
  analyzed(tenant: string): Promise<Memory> {
    return this.#analysis.run(tenant);
  }

  has(tenant: string): boolean {
    return this.#held.has(tenant);
  }

  /** What can be had without the database: the last known state, or else the catalogue alone. */
  async stale(tenant: string): Promise<Memory> {
    const memory = this.#held.get(tenant)?.memory ?? new Memory(tenant, "");
    await this.#readControl(memory);
    return memory;
  }

  /** Makes the next call look at the tables again. */
  distrust(tenant: string): void {
    const held = this.#held.get(tenant);
    if (held) held.checkedAt = 0;
  }

  forget(tenant: string): void {
    this.#held.delete(tenant);
  }

  async #catchUp(tenant: string): Promise<Held> {
    const { history, projector, episodes } = this.#parts;
    let held = this.#held.get(tenant);
    const isTrusted = held && Date.now() - held.checkedAt < RECHECK_AFTER_MS;
    if (held && isTrusted && held.sequence >= (await history.lastSequence(tenant))) {
      await this.#readControl(held.memory);
      return held;
    }
    const { sequence, position, generation } = await projector.catchUp(tenant);
    if (held?.memory.generation !== generation) {
      held = { memory: new Memory(tenant, generation), sequence: 0, checkedAt: 0 };
    }
    const { memory } = held;
    await this.#readControl(memory);
    if (position > memory.position) {
      const after = Math.max(memory.position, position - EPISODES_MAX);
      for await (const episode of episodes.summaries(tenant, { after })) memory.add(episode);
    }
    this.#held.set(tenant, Object.assign(held, { sequence, checkedAt: Date.now() }));
    return held;
  }

  async #readControl(memory: Memory): Promise<void> {
    const { catalogue, capabilities } = this.#parts.control;
    memory.setControl(
      ...(await Promise.all([catalogue.latest(memory.tenant), capabilities.latest(memory.tenant)])),
    );
  }

  async #analyze(tenant: string): Promise<Memory> {
    const held = await this.#refresh.run(tenant);
    const { memory, sequence } = held;
    const { tools } = memory;
    if (held.graphOf?.sequence === sequence && held.graphOf.tools === tools) return memory;
    const stored = await this.#parts.database.inTenant(tenant, (db) => loadGraph(db, tenant));
    memory.graph = new ToolGraph(stored, schemaHints(tools));
    held.graphOf = { sequence, tools };
    return memory;
  }
}
