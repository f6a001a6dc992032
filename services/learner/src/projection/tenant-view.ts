import type { Capability, CatalogueTool } from "@reprise/contracts";
import type { Catalogue } from "@reprise/control";
import { embeddedText } from "../embedding/tool-vectors.ts";
import type { VectorKind } from "../embedding/vector-store.ts";
import type { Episode } from "../episodes/episode.ts";
import { WorkedPrograms } from "../examples/worked-programs.ts";
import { ToolGraph } from "../graph/tool-graph.ts";
import { Pitfalls } from "../pitfalls/pitfalls.ts";
import { Ranker } from "../retrieval/ranker.ts";
import { digest } from "../text/digest.ts";
import { toolText } from "../text/tool-text.ts";
import { topicOf } from "../text/topic.ts";

/** Older traces still count in the tool graph, but no longer in ranking or promotion. */
export const EPISODES_MAX = 20_000;
/** Evicting episodes means learning the rest again, so it is done this many at a time. */
const EVICTED_AT_ONCE = 2000;

const isExample = ({ success, intent, tools }: Episode): boolean =>
  success && intent !== "" && tools.length > 0;

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** One tenant's read model in memory: what its tables and control topics hold, in the shape that queries need. No I/O. */
export class TenantView {
  readonly tenant: string;
  /** Of the tables that it follows, which changes when they are rebuilt. Empty until it follows any. */
  generation: string;
  /** How many traces have been counted. */
  position = 0;
  /** The latest ones, oldest first. */
  episodes: Episode[] = [];
  /** Those that policy does not deny. */
  tools: readonly CatalogueTool[] = [];
  /** The active ones whose tools are all allowed. */
  capabilities: readonly Capability[] = [];
  graph = new ToolGraph();
  ranker = new Ranker([]);
  readonly pitfalls = new Pitfalls();
  readonly programs = new WorkedPrograms();
  /** Runs, by the fingerprint of their program and by the name of each capability that they called. */
  readonly runsOfProgram = new Map<string, Episode[]>();
  readonly runsOfCapability = new Map<string, Episode[]>();
  /** The shapes of results, as JSON text, by the definition of their tool. */
  readonly shapes = new Map<string, string>();
  /** Texts that have no vector yet, by their digest. */
  readonly unembedded: Record<VectorKind, Map<string, string>> = { tool: new Map(), intent: new Map() };
  /** Tool ids, and successful episodes, by the digest of their text. */
  readonly toolsByDigest = new Map<string, string[]>();
  readonly examplesByDigest = new Map<string, Episode[]>();

  readonly #vectors = new Map<string, Float32Array>();
  readonly #toolTexts = new Map<string, string>();
  #digests = new Map<string, string>();
  #catalogue: Catalogue = [];
  #disabled: readonly Capability[] = [];

  constructor(tenant: string, generation: string) {
    this.tenant = tenant;
    this.generation = generation;
  }

  vectorOf(text: string): Float32Array | undefined {
    return this.#vectors.get(text);
  }

  toolVector(id: string): Float32Array | undefined {
    return this.#vectors.get(this.#toolTexts.get(id) ?? "");
  }

  offers(tool: string): boolean {
    return this.#toolTexts.has(tool);
  }

  get catalogue(): Catalogue {
    return this.#catalogue;
  }

  /** Whether it is offered, and has this definition if one is given. */
  isCurrent(tool: string, definition: string | undefined): boolean {
    return this.offers(tool) && (definition === undefined || definition === this.#digests.get(tool));
  }

  /** Whether a person has turned off the capability that stands for this program. */
  isDisabled(fingerprint: string): boolean {
    return this.#disabled.some(({ fingerprints }) => fingerprints.includes(fingerprint));
  }

  setControl(catalogue: Catalogue, capabilities: readonly Capability[]): void {
    if (catalogue !== this.#catalogue) {
      this.#catalogue = catalogue;
      const allowed = catalogue.flatMap(({ tools }) => tools).filter(({ verdict }) => verdict !== "deny");
      this.tools = allowed.sort((a, b) => (a.id < b.id ? -1 : 1));
      this.#digests = new Map(allowed.map((tool) => [tool.id, tool.digest]));
      this.#relearn();
    }
    // The promoter marks a capability degraded a moment after its tools change. It is not offered in between.
    const isUsable = ({ status, tools, toolDigests }: Capability): boolean =>
      status === "active" && tools.every((id) => this.isCurrent(id, toolDigests[id]));
    this.#disabled = capabilities.filter(({ status }) => status === "disabled");
    this.capabilities = capabilities.filter(isUsable);
    for (const { intent } of this.capabilities) this.#want("intent", topicOf(intent));
  }

  add({ lesson = { usages: [] }, ...episode }: Episode): void {
    this.position = episode.position;
    this.episodes.push(episode);
    this.pitfalls.learn(episode, lesson);
    this.#want("intent", this.programs.learn(episode, lesson) ?? "");
    this.#learn(episode);
    if (this.episodes.length < EPISODES_MAX + EVICTED_AT_ONCE) return;
    this.episodes = this.episodes.slice(-EPISODES_MAX);
    const needed = new Set(this.episodes.flatMap(({ intent }) => [intent, topicOf(intent)]));
    for (const { intent } of this.capabilities) needed.add(topicOf(intent));
    for (const text of [...this.#toolTexts.values(), ...this.programs.topics]) needed.add(text);
    for (const text of this.#vectors.keys()) if (!needed.has(text)) this.#vectors.delete(text);
    this.#relearn();
  }

  addVector(kind: VectorKind, textDigest: string, vector: Float32Array): void {
    const text = this.unembedded[kind].get(textDigest);
    if (text === undefined) return;
    this.#vectors.set(text, vector);
    this.unembedded.tool.delete(textDigest);
    this.unembedded.intent.delete(textDigest);
    for (const id of this.toolsByDigest.get(textDigest) ?? []) this.ranker.describe(id, vector);
    for (const { tools } of this.examplesByDigest.get(textDigest) ?? [])
      this.ranker.learnMeaning(tools, vector);
  }

  #relearn(): void {
    const { tool, intent } = this.unembedded;
    const derived = [this.#toolTexts, this.toolsByDigest, this.examplesByDigest, this.runsOfProgram];
    for (const map of [...derived, this.runsOfCapability, tool, intent]) map.clear();
    for (const each of this.tools) {
      const [id, text] = [each.id, embeddedText(each)];
      this.#toolTexts.set(id, text);
      append(this.toolsByDigest, digest(text), id);
      this.#want("tool", text);
    }
    this.ranker = new Ranker(
      this.tools.map((each) => ({ id: each.id, text: toolText(each), vector: this.toolVector(each.id) })),
    );
    for (const episode of this.episodes) this.#learn(episode);
    for (const topic of this.programs.topics) this.#want("intent", topic);
  }

  #learn(episode: Episode): void {
    const { intent, tools, program, capabilities } = episode;
    if (program) append(this.runsOfProgram, program.fingerprint, episode);
    for (const name of capabilities) append(this.runsOfCapability, name, episode);
    this.#want("intent", intent);
    if (!isExample(episode)) return;
    // A path would draw this job's tools into every other job in the same place.
    const topic = topicOf(intent);
    this.#want("intent", topic);
    append(this.examplesByDigest, digest(topic), episode);
    this.ranker.learn({ intent: topic, tools, vector: this.vectorOf(topic) });
  }

  #want(kind: VectorKind, text: string): void {
    if (text !== "" && !this.#vectors.has(text)) this.unembedded[kind].set(digest(text), text);
  }
}
