import { isDeepStrictEqual } from "node:util";
import type { PastCall } from "@reprise/contracts";
import { canonicalJson } from "@reprise/util/json";
import { LRUCache } from "lru-cache";
import { type CallPrefix, type CallRule, derive, type Derived, explain, type Source } from "./derivation.ts";

interface Entry {
  readonly rule: CallRule;
  /** Calls of its tool for which it gave arguments. */
  tries: number;
  hits: number;
}

/** What a rule gives at one moment. */
export interface Proposal extends Derived {
  /** How often the rule has been right when its tool was called. */
  readonly hitRate: number;
}

const RULES_PER_TOOL_MAX = 24;
const VARIANTS_MAX = 3;
const ARGUMENTS_MAX = 16;
const SOURCES_MAX = 20_000;
/** The record that a rule starts with. */
const PRIOR = { hits: 0.5, tries: 1.5 };

/**
 * The rules that have given each tool's arguments, with their records. A rule is scored only on
 * calls that came after the one it was found in, so its record is an honest forecast of its hit rate.
 */
export class RuleSet {
  readonly #byTool = new Map<string, Map<string, Entry>>();
  /** How often each source explained each argument, which tells a rule from a coincidence. */
  readonly #support = new LRUCache<string, number>({ max: SOURCES_MAX });

  /** The distinct arguments that proven rules give for a tool, each by the most reliable rule that gives them. */
  propose(tool: string, prefix: CallPrefix): Proposal[] {
    const proposals = this.#proven(tool)
      .flatMap((entry) => proposalOf(entry, prefix) ?? [])
      .sort((a, b) => b.hitRate - a.hitRate);
    return proposals.filter(
      ({ args }, at) => proposals.findIndex((each) => isDeepStrictEqual(each.args, args)) === at,
    );
  }

  /** The proven rules for a tool, the most successful first. */
  rulesFor(tool: string): CallRule[] {
    return this.#proven(tool).map(({ rule }) => rule);
  }

  learn(prefix: CallPrefix, next: PastCall): void {
    for (const entry of this.#byTool.get(next.tool)?.values() ?? []) {
      const derived = derive(entry.rule, prefix);
      if (!derived) continue;
      entry.tries += 1;
      entry.hits += Number(isDeepStrictEqual(derived.args, next.args));
    }
    for (const rule of this.#rulesBehind(next, prefix)) this.#add(rule);
  }

  #proven(tool: string): Entry[] {
    const entries = [...(this.#byTool.get(tool)?.values() ?? [])];
    return entries.filter(({ hits }) => hits > 0).sort((a, b) => b.hits - a.hits);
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

  #add(rule: CallRule): void {
    const entries = this.#byTool.get(rule.tool) ?? new Map<string, Entry>();
    this.#byTool.set(rule.tool, entries);
    const key = canonicalJson(rule);
    if (entries.has(key)) return;
    if (entries.size >= RULES_PER_TOOL_MAX) {
      const [weakest] = [...entries].reduce((a, b) => (b[1].hits < a[1].hits ? b : a));
      entries.delete(weakest);
    }
    entries.set(key, { rule, tries: 0, hits: 0 });
  }
}

function proposalOf({ rule, tries, hits }: Entry, prefix: CallPrefix): Proposal | undefined {
  const derived = derive(rule, prefix);
  return derived && { ...derived, hitRate: (hits + PRIOR.hits) / (tries + PRIOR.tries) };
}
