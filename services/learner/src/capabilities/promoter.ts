import type { Config } from "@reprise/config";
import type { Capability } from "@reprise/contracts";
import { type Control, digestsIn } from "@reprise/control";
import type { Database } from "../database/database.ts";
import type { TenantTransaction } from "../database/schema.ts";
import { fromStored } from "../database/stored-text.ts";
import type { Embedder } from "../embedding/embedder.ts";
import type { Share } from "../episodes/episode.ts";
import { CoalescedJobs } from "../jobs/coalesced-jobs.ts";
import type { CallTargets } from "../programs/generalize.ts";
import { type ErasureDependencies, repeatErasure } from "../projection/erasure.ts";
import type { Indexer } from "../projection/indexer.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import { intentSimilarity } from "../retrieval/similarity.ts";
import type { CapabilityChecks } from "./capability-checks.ts";
import { CAPABILITIES_MAX, type CapabilityState, type CapabilityStore, jobOf } from "./capability-store.ts";
import { countedRunsOf } from "./counted-runs.ts";
import { defineCapability } from "./definition.ts";
import { missingPart, reassess } from "./health.ts";
import { improvedBy, withDefaultsOf } from "./improvement.ts";
import { canonicalIntent } from "./phrasing.ts";
import {
  agreeingWith,
  parametersOf,
  type Pattern,
  patternsOf,
  qualifies,
  sameSequence,
  type Variant,
  variantOf,
} from "./promotion-rule.ts";
import { callsItself } from "./replacement.ts";
import { followingCallees } from "./succession.ts";
import { addVersion, tooManyVersions } from "./version-rules.ts";

/** How many of the latest programs are compared with one another, since each pair costs a comparison. */
const COMPARED_MAX = 100;

interface Dependencies extends ErasureDependencies {
  readonly control: Control;
  readonly learning: Config["learning"];
  readonly database: Database;
  readonly embedder: Embedder;
  readonly indexer: Indexer;
  readonly views: TenantViews;
  readonly store: CapabilityStore;
  readonly checks: CapabilityChecks;
}

/** Other code for a deleted capability's job is suppressed with it, or it would take its place at the next training. */
function suppressedUntil({ program, example }: Variant, { suppressedAt }: CapabilityState): number {
  if (suppressedAt.size === 0) return -1;
  const job = jobOf({ intent: example.intent, parameters: program.parameters });
  return Math.max(suppressedAt.get(program.fingerprint) ?? -1, suppressedAt.get(job) ?? -1);
}

export function variantsIn(view: TenantView, state: CapabilityState): Variant[] {
  const variants = [...view.runsOfProgram.values()].flatMap((runs) => {
    const whole = variantOf(runs);
    const until = whole ? suppressedUntil(whole, state) : -1;
    return (until < 0 ? whole : variantOf(runs.filter(({ at }) => at > until))) ?? [];
  });
  return variants.sort((a, b) => a.example.position - b.example.position);
}

function isStored({ program }: Variant, { capabilities, otherVersions }: CapabilityState): boolean {
  return [...capabilities, ...otherVersions].some(
    ({ fingerprints }) => fingerprints[0] === program.fingerprint,
  );
}

/** Whether there is already an active capability for the same job. */
function isServed({ program, example }: Variant, capabilities: readonly Capability[]): boolean {
  const canonical = canonicalIntent({ intent: example.intent, parameters: program.parameters });
  return capabilities.some(
    (each) =>
      each.status !== "degraded" &&
      program.sequence.every((tool) => each.tools.includes(tool)) &&
      canonicalIntent(each) === canonical,
  );
}

/** The example's own text, since programs with one fingerprint can differ in names. Nothing if it has been erased. */
async function sourceOf(
  db: TenantTransaction,
  tenant: string,
  { example, program }: Variant,
): Promise<Share["source"]> {
  const trace = await db
    .selectFrom("traces")
    .select("share")
    .where((eb) => eb.and({ tenant, id: example.id }))
    .executeTakeFirst();
  if (!trace) return undefined;
  if (trace.share !== null) return (JSON.parse(trace.share) as Share).source;
  const { code, reach } = await db
    .selectFrom("programs")
    .select(["code", "reach"])
    .where((eb) => eb.and({ tenant, fingerprint: program.fingerprint }))
    .executeTakeFirstOrThrow();
  return { code: fromStored(code), reach: JSON.parse(reach) as CallTargets };
}

/** Promotes the patterns that have proved themselves, and keeps each capability's status true. */
export class Promoter {
  readonly #deps: Dependencies;
  readonly #jobs = new CoalescedJobs((tenant) => this.#reconcile(tenant));
  /** The position up to which each view's runs have been considered. */
  readonly #considered = new WeakMap<TenantView, number>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  reconcile(tenant: string): Promise<TenantView> {
    return this.#jobs.run(tenant);
  }

  /** Considers every run again, as is worth doing once more intents have vectors. */
  reconsider(view: TenantView): Promise<TenantView> {
    this.#considered.delete(view);
    return this.reconcile(view.tenant);
  }

  async #reconcile(tenant: string): Promise<TenantView> {
    const { views, learning, checks } = this.#deps;
    const view = await views.of(tenant);
    const { position } = view;
    await this.#reassess(view);
    await checks.requestDue(tenant);
    const considered = this.#considered.get(view) ?? 0;
    if (learning.promotion.automatic && position > considered) {
      await this.#promoteAfter(view, considered);
      this.#considered.set(view, position);
    }
    return view;
  }

  async #reassess(view: TenantView): Promise<void> {
    const { store, control } = this.#deps;
    const before = await store.latest(view.tenant);
    if (before.capabilities.length === 0) return;
    const catalogue = await control.catalogue.latest(view.tenant);
    const reassessed = (capability: Capability, on: CapabilityState): Capability | undefined => {
      const runs = countedRunsOf(view, capability, on);
      const { capabilities } = on;
      const following = followingCallees(capability, capabilities);
      return reassess(following ?? capability, runs, { catalogue, capabilities }, Date.now()) ?? following;
    };
    for (const { name } of before.capabilities.filter((each) => reassessed(each, before))) {
      await store.update(view.tenant, (latest) => {
        const current = latest.capabilities.find((each) => each.name === name);
        const capability = current && reassessed(current, latest);
        return capability && { type: "capability.defined", capability };
      });
    }
  }

  async #promoteAfter(view: TenantView, position: number): Promise<void> {
    const { store, learning } = this.#deps;
    const { promotion } = learning;
    const variants = variantsIn(view, await store.latest(view.tenant));
    const touched = variants.filter(({ runs }) => (runs.at(-1)?.position ?? 0) > position);
    const isProven = (pattern: Pattern): boolean => qualifies(pattern, promotion, Date.now());
    for (const variant of touched) if (isProven([variant])) await this.promote(view, [variant]);

    const described = ({ example }: Variant): boolean => example.intent !== "";
    for (const variant of touched.filter(described).slice(-COMPARED_MAX)) {
      const peers = variants.filter(
        (other) => other !== variant && described(other) && sameSequence(variant, other),
      );
      const agreeing = agreeingWith(variant, peers.slice(-COMPARED_MAX));
      const pattern = patternsOf(await this.#gather(view, variant, agreeing)).find(isProven);
      if (pattern) await this.promote(view, pattern);
    }
  }

  /** The variant with those peers whose intent is like its own, unless a capability already stands for one of them. */
  async #gather(view: TenantView, variant: Variant, peers: Variant[]): Promise<Variant[]> {
    const { store, indexer, embedder, learning } = this.#deps;
    const all = [variant, ...peers];
    const runs = all.reduce((sum, each) => sum + each.runs.length, 0);
    if (peers.length === 0 || runs < learning.promotion.minRuns) return [];
    const { capabilities, otherVersions } = await store.latest(view.tenant);
    const claimed = new Set([...capabilities, ...otherVersions].flatMap(({ fingerprints }) => fingerprints));
    if (claimed.has(variant.program.fingerprint)) return [];
    await indexer.embedIntents(
      view,
      all.map(({ example }) => example.intent),
    );
    const [own, ...others] = all.map(({ example: { intent } }) => ({
      intent,
      vector: view.vectorOf(intent),
    }));
    const alike = peers.filter(
      (_, i) => intentSimilarity(own!, others[i]!, embedder.thresholds.pattern) !== undefined,
    );
    return alike.some(({ program }) => claimed.has(program.fingerprint)) ? [] : [variant, ...alike];
  }

  async promote(view: TenantView, pattern: Pattern): Promise<void> {
    const { store, database, control, learning } = this.#deps;
    const { tenant } = view;
    const [best] = pattern;
    const hasRoom = ({ capabilities }: CapabilityState): boolean =>
      capabilities.length < CAPABILITIES_MAX && !isServed(best, capabilities);
    // To replace a version, a program must have proved itself by its own runs.
    const improved = (state: CapabilityState): Capability | undefined =>
      pattern.length === 1 && qualifies([best], learning.promotion, Date.now())
        ? improvedBy(best, view, state)
        : undefined;
    const before = await store.latest(tenant);
    if (isStored(best, before) || !(improved(before) || hasRoom(before))) return;
    const source = await database.inTenant(tenant, (db) => sourceOf(db, tenant, best));
    if (!source) return;
    const catalogue = await control.catalogue.latest(tenant);
    const draft = {
      ...source,
      fingerprints: pattern.map(({ program }) => program.fingerprint),
      example: best.example,
      parameters: parametersOf(best),
    };
    await store.update(tenant, (latest) => {
      const { capabilities } = latest;
      const capability: Capability = {
        ...defineCapability(draft, catalogue, capabilities, Date.now()),
        source: "promoted",
        retainedFrom: best.example.at,
      };
      const isSuppressed = best.example.at <= suppressedUntil(best, latest);
      const isBroken = missingPart(capability, { digests: digestsIn(catalogue), capabilities }) !== undefined;
      if (isStored(best, latest) || isSuppressed || isBroken) return undefined;
      const current = improved(latest);
      if (!current) return hasRoom(latest) ? { type: "capability.defined", capability } : undefined;
      if (
        tooManyVersions(current, latest) ||
        callsItself({ ...capability, name: current.name }, capabilities)
      )
        return undefined;
      const version = withDefaultsOf(current, capability);
      return addVersion({ current, draft: version, agrees: true }, latest, catalogue).event;
    });
    await repeatErasure(this.#deps, { tenant, run: best.example.id });
  }
}
