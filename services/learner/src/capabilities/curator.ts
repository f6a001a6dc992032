import type { Capability } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { Coalesced } from "../coalesced.ts";
import type { Database } from "../database/database.ts";
import { fromStored } from "../database/stored-text.ts";
import { likeness } from "../discovery/capability-search.ts";
import type { Embedder } from "../embedding/embedder.ts";
import type { Indexer } from "../memory/indexer.ts";
import type { Memories } from "../memory/memories.ts";
import type { Memory } from "../memory/memory.ts";
import type { Reach } from "../programs/generalise.ts";
import { define } from "./definition.ts";
import { repeatErasure } from "./erasure.ts";
import { digestsIn, missingPart, reassess } from "./health.ts";
import {
  agreeingWith,
  parametersOf,
  type Pattern,
  patternsOf,
  qualifies,
  sameSequence,
  type Variant,
  variantOf,
} from "./patterns.ts";
import { gistOf } from "./phrasing.ts";
import { recordOf } from "./record.ts";
import { CAPABILITIES_MAX, jobOf, type Shelf, type ShelfView } from "./shelf.ts";

/** How many of the latest programs are compared with one another, since each pair costs a comparison. */
const COMPARED_MAX = 100;

interface Parts {
  readonly context: ServiceContext;
  readonly database: Database;
  readonly embedder: Embedder;
  readonly indexer: Indexer;
  readonly memories: Memories;
  readonly shelf: ShelfView;
}

/** Other code for a deleted capability's job is forgotten with it, or it would take its place at the next training. */
function forgottenUntil({ program, example }: Variant, { forgottenAt }: Shelf): number {
  if (forgottenAt.size === 0) return -1;
  const job = jobOf({ intent: example.intent, parameters: program.parameters });
  return Math.max(forgottenAt.get(program.fingerprint) ?? -1, forgottenAt.get(job) ?? -1);
}

function variantsIn(memory: Memory, shelf: Shelf): Variant[] {
  const variants = [...memory.runsOfProgram.values()].flatMap((runs) => {
    const whole = variantOf(runs);
    const until = whole ? forgottenUntil(whole, shelf) : -1;
    return (until < 0 ? whole : variantOf(runs.filter(({ at }) => at > until))) ?? [];
  });
  return variants.sort((a, b) => a.example.position - b.example.position);
}

/** Whether there is already a capability of this very program, or an active one for the same job. */
function isStored({ program, example }: Variant, capabilities: readonly Capability[]): boolean {
  if (capabilities.some(({ fingerprints }) => fingerprints[0] === program.fingerprint)) return true;
  const gist = gistOf({ intent: example.intent, parameters: program.parameters });
  return capabilities.some(
    (each) =>
      each.status !== "degraded" &&
      program.sequence.every((tool) => each.tools.includes(tool)) &&
      gistOf(each) === gist,
  );
}

/** Promotes the patterns that have proved themselves, and keeps each capability's status true. */
export class Curator {
  readonly #parts: Parts;
  readonly #jobs = new Coalesced((tenant) => this.#curate(tenant));
  /** The position up to which each memory's runs have been considered. */
  readonly #considered = new WeakMap<Memory, number>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  curate(tenant: string): Promise<Memory> {
    return this.#jobs.run(tenant);
  }

  /** Considers every run again, as is worth doing once more intents have vectors. */
  reconsider(memory: Memory): Promise<Memory> {
    this.#considered.delete(memory);
    return this.curate(memory.tenant);
  }

  async #curate(tenant: string): Promise<Memory> {
    const { memories, context } = this.#parts;
    const memory = await memories.of(tenant);
    const { position } = memory;
    await this.#reassess(memory);
    const considered = this.#considered.get(memory) ?? 0;
    if (context.config.learning.promotion.automatic && position > considered) {
      await this.#promoteAfter(memory, considered);
      this.#considered.set(memory, position);
    }
    return memory;
  }

  async #reassess(memory: Memory): Promise<void> {
    const { shelf, context } = this.#parts;
    const before = await shelf.latest(memory.tenant);
    if (before.capabilities.length === 0) return;
    const digests = digestsIn(await context.control.catalogue.latest(memory.tenant));
    const reassessed = (capability: Capability, on: Shelf): Capability | undefined => {
      const runs = recordOf(memory, capability, on);
      return reassess(capability, runs, { digests, capabilities: on.capabilities }, Date.now());
    };
    for (const { name } of before.capabilities.filter((each) => reassessed(each, before))) {
      await shelf.update(memory.tenant, (latest) => {
        const current = latest.capabilities.find((each) => each.name === name);
        const capability = current && reassessed(current, latest);
        return capability && { type: "capability.defined", capability };
      });
    }
  }

  async #promoteAfter(memory: Memory, position: number): Promise<void> {
    const { shelf, context } = this.#parts;
    const { promotion } = context.config.learning;
    const variants = variantsIn(memory, await shelf.latest(memory.tenant));
    const touched = variants.filter(({ runs }) => (runs.at(-1)?.position ?? 0) > position);
    const isProven = (pattern: Pattern): boolean => qualifies(pattern, promotion, Date.now());
    for (const variant of touched) if (isProven([variant])) await this.#promote(memory, [variant]);

    const described = ({ example }: Variant): boolean => example.intent !== "";
    for (const variant of touched.filter(described).slice(-COMPARED_MAX)) {
      const peers = variants.filter(
        (other) => other !== variant && described(other) && sameSequence(variant, other),
      );
      const agreeing = agreeingWith(variant, peers.slice(-COMPARED_MAX));
      const pattern = patternsOf(await this.#gather(memory, variant, agreeing)).find(isProven);
      if (pattern) await this.#promote(memory, pattern);
    }
  }

  /** The variant with those peers whose intent is like its own, unless a capability already stands for one of them. */
  async #gather(memory: Memory, variant: Variant, peers: Variant[]): Promise<Variant[]> {
    const { shelf, indexer, embedder, context } = this.#parts;
    const all = [variant, ...peers];
    const runs = all.reduce((sum, each) => sum + each.runs.length, 0);
    if (peers.length === 0 || runs < context.config.learning.promotion.minRuns) return [];
    const { capabilities } = await shelf.latest(memory.tenant);
    const claimed = new Set(capabilities.flatMap(({ fingerprints }) => fingerprints));
    if (claimed.has(variant.program.fingerprint)) return [];
    await indexer.embedIntents(
      memory,
      all.map(({ example }) => example.intent),
    );
    const [own, ...others] = all.map(({ example: { intent } }) => ({
      intent,
      vector: memory.vectorOf(intent),
    }));
    const alike = peers.filter(
      (_, i) => likeness(own!, others[i]!, embedder.thresholds.pattern) !== undefined,
    );
    return alike.some(({ program }) => claimed.has(program.fingerprint)) ? [] : [variant, ...alike];
  }

  async #promote(memory: Memory, pattern: Pattern): Promise<void> {
    const { shelf, database, context } = this.#parts;
    const { tenant } = memory;
    const [best] = pattern;
    const hasRoom = ({ capabilities }: Shelf): boolean =>
      capabilities.length < CAPABILITIES_MAX && !isStored(best, capabilities);
    const before = await shelf.latest(tenant);
    if (!hasRoom(before)) return;
    const { fingerprint } = best.program;
    const stored = await database.inTenant(tenant, (db) =>
      db
        .selectFrom("programs")
        .select(["code", "reach"])
        .where((eb) => eb.and({ tenant, fingerprint }))
        .executeTakeFirstOrThrow(),
    );
    const catalogue = await context.control.catalogue.latest(tenant);
    const draft = {
      code: fromStored(stored.code),
      reach: JSON.parse(stored.reach) as Reach,
      fingerprints: pattern.map(({ program }) => program.fingerprint),
      example: best.example,
      parameters: parametersOf(best),
    };
    await shelf.update(tenant, (latest) => {
      const { capabilities } = latest;
      const capability = define(draft, catalogue, capabilities, Date.now());
      const isForgotten = best.example.at <= forgottenUntil(best, latest);
      const isBroken = missingPart(capability, { digests: digestsIn(catalogue), capabilities }) !== undefined;
      return hasRoom(latest) && !isForgotten && !isBroken
        ? { type: "capability.defined", capability }
        : undefined;
    });
    await repeatErasure(context, { tenant, run: best.example.id });
  }
}
