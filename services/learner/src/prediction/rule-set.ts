import { isDeepStrictEqual } from "node:util";
import type { PastCall } from "@reprise/contracts";
import { canonicalJson, type JsonObject } from "@reprise/util/json";
import { LRUCache } from "lru-cache";
import {
  derive,
  type Derived,
  explain,
  listLength,
  type CallRule,
  type CallPrefix,
  type Source,
} from "./derivation.ts";

export interface Proposal {
  readonly tool: string;
  readonly args: JsonObject;
  /** That exactly this call comes next. */
  readonly probability: number;
}

/** Ever narrower descriptions of a moment, beyond the tool that was called last. */
export type Contexts = readonly string[];

interface Tally {
  tries: number;
  hits: number;
}

interface Entry {
  readonly rule: CallRule;
  readonly total: Tally;
  readonly tallies: Map<string, Tally>;
}

const RULES_PER_TOOL_MAX = 24;
const CONTEXTS_PER_RULE_MAX = 200;
const VARIANTS_MAX = 3;
const SHORT_LIST_ITEMS = 3;
const ARGUMENTS_MAX = 16;
const SOURCES_MAX = 20_000;
/** Where an untried rule starts, how many tries that belief is worth, and the most that a wider context's is. */
const PRIOR = { hitRate: 0.25, tries: 2, widerTries: 6 };
const UNTRIED: Tally = { tries: 0, hits: 0 };

const START = "";
const lastTool = ({ calls }: CallPrefix): string => calls.at(-1)?.tool ?? START;

/**
 * The rules that have given a call after each tool, with their records. A rule is scored only on
 * calls that came after the one it was found in, so its record is an honest forecast of its hit rate.
 */
export class RuleSet {
  readonly #after = new Map<string, Map<string, Entry>>();
  /** How often each source explained each argument, which tells a rule from a coincidence. */
  readonly #support = new LRUCache<string, number>({ max: SOURCES_MAX });

  /** Each distinct call that some proven rule gives, likeliest first. */
  propose(prefix: CallPrefix, contexts: Contexts): Proposal[] {
    const proposals = this.#attempts(prefix, contexts)
      .filter(({ entry }) => entry.total.hits > 0)
      .map(({ entry, args, keys }) => ({ tool: entry.rule.tool, args, probability: hitRate(entry, keys) }))
      .sort((a, b) => b.probability - a.probability);
    return proposals.filter((proposal, at) => proposals.findIndex((each) => isCall(each, proposal)) === at);
  }

  /** The proven rules for a tool, whatever came before it, the most successful first. */
  rulesFor(tool: string): CallRule[] {
    return [...this.#after.values()]
      .flatMap((entries) => [...entries.values()])
      .filter(({ rule, total }) => rule.tool === tool && total.hits > 0)
      .sort((a, b) => b.total.hits - a.total.hits)
      .map(({ rule }) => rule);
  }

  learn(prefix: CallPrefix, contexts: Contexts, next: PastCall): void {
    for (const { entry, args, keys } of this.#attempts(prefix, contexts)) {
      record(entry, keys, isCall({ tool: entry.rule.tool, args }, next));
    }
    for (const rule of this.#rulesBehind(next, prefix)) this.#add(lastTool(prefix), rule);
  }

  #attempts(prefix: CallPrefix, contexts: Contexts): { entry: Entry; args: JsonObject; keys: string[] }[] {
    return [...(this.#after.get(lastTool(prefix))?.values() ?? [])].flatMap((entry) => {
      const derived = derive(entry.rule, prefix);
      if (!derived) return [];
      const traits = [...traitsOf(entry.rule, derived, prefix), ...contexts];
      const keys = traits.map((_, at) => traits.slice(0, at + 1).join());
      return [{ entry, args: derived.args, keys }];
    });
  }

  /** The best supported source for every argument, then variants that take a runner-up for one. */
  #rulesBehind({ tool, args }: PastCall, prefix: CallPrefix): CallRule[] {
    if (!args || Object.keys(args).length > ARGUMENTS_MAX) return [];
    const options = Object.entries(args)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name]) => this.#rank(tool, name, explain(name, args, prefix)));
    if (options.some((ranked) => ranked.length === 0)) return [];
    const best = options.map((ranked) => ranked[0]!);
    const variants = options
      .flatMap((ranked, at) => ranked.slice(1).map((option) => ({ option, at })))
      .sort((a, b) => b.option.support - a.option.support)
      .slice(0, VARIANTS_MAX)
      .map(({ option, at }) => best.with(at, option));
    return [best, ...variants]
      .map((chosen): CallRule => ({
        tool,
        sources: chosen.map(({ argument, source }) => [argument, source]),
      }))
      .filter((rule) => isDeepStrictEqual(derive(rule, prefix)?.args, args));
  }

  #rank(tool: string, argument: string, sources: Source[]) {
    const distinct = new Map(sources.map((source) => [canonicalJson([tool, argument, source]), source]));
    const ranked = [...distinct].map(([key, source]) => {
      const support = (this.#support.get(key) ?? 0) + 1;
      this.#support.set(key, support);
      return { argument, source, support };
    });
    return ranked.sort((a, b) => b.support - a.support);
  }

  #add(after: string, rule: CallRule): void {
    const entries = this.#after.get(after) ?? new Map<string, Entry>();
    this.#after.set(after, entries);
    const key = canonicalJson(rule);
    if (entries.has(key)) return;
    if (entries.size >= RULES_PER_TOOL_MAX) {
      const [weakest] = [...entries].reduce((a, b) => (b[1].total.hits < a[1].total.hits ? b : a));
      entries.delete(weakest);
    }
    entries.set(key, { rule, total: { ...UNTRIED }, tallies: new Map() });
  }
}

export function isCall(a: PastCall, b: PastCall): boolean {
  return a.tool === b.tool && isDeepStrictEqual(a.args, b.args);
}

/** Polling, starting on a list and being well into it are different events, each with a record of its own. */
function traitsOf(rule: CallRule, { args, position }: Derived, prefix: CallPrefix): string[] {
  const earlier = prefix.calls.filter((call) => call.tool === rule.tool);
  const isRepeat = earlier.some((call) => isDeepStrictEqual(call.args, args));
  const start = earlier.length === 0 ? "first" : "another";
  const stage = [start, "second"][position] ?? "later";
  const size = listLength(rule, prefix) > SHORT_LIST_ITEMS ? "long" : "short";
  return [isRepeat ? "repeat" : "new", stage, size];
}

function record({ total, tallies }: Entry, keys: readonly string[], isHit: boolean): void {
  for (const key of keys) {
    if (!tallies.has(key) && tallies.size < CONTEXTS_PER_RULE_MAX) tallies.set(key, { ...UNTRIED });
  }
  for (const tally of [total, ...keys.flatMap((key) => tallies.get(key) ?? [])]) {
    tally.tries += 1;
    tally.hits += Number(isHit);
  }
}

/** Each context refines the estimate of the wider one. A try counts once, in the narrowest that holds it. */
function hitRate({ tallies }: Entry, keys: readonly string[]): number {
  const nested = keys.map((key) => tallies.get(key) ?? UNTRIED);
  let weight = PRIOR.tries;
  return nested.reduce((wider, tally, at) => {
    const narrower = nested[at + 1] ?? UNTRIED;
    const [hits, tries] = [tally.hits - narrower.hits, tally.tries - narrower.tries];
    const estimate = (hits + weight * wider) / (tries + weight);
    weight = Math.min(weight + tries, PRIOR.widerTries);
    return estimate;
  }, PRIOR.hitRate);
}
