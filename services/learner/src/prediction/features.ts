// What the choice of a tool, and then of its arguments, goes by. Features that name no tool carry over to new ones.
import { isDeepStrictEqual } from "node:util";
import { pathOfTool } from "@reprise/util/tool-names";
import { keywordsOf } from "../text/words.ts";
import { type Feature, type Option, PRIOR_ODDS } from "./choice-model.ts";
import { type CallPrefix, type CallRule, derive, type Derived, shapesIn, walksList } from "./derivation.ts";
import type { Proposal } from "./rule-set.ts";

/** A prefix, with what is read once from its intent. */
export interface Situation extends CallPrefix {
  readonly words: readonly string[];
  readonly shapes: readonly string[];
}

export interface Candidate {
  /** Absent for the option that stands for all the tools which are not candidates. */
  readonly tool?: string;
  /** How often it came after the last tool. */
  readonly count: number;
  readonly rules: readonly CallRule[];
}

const WORDS_MAX = 16;
const SHAPES_MAX = 4;
const UNSEEN_COUNT = 0.3;
const USUAL_LIST_ITEMS = 4;
/** A feature with a larger value is learned sooner. Single words mislead easily, and the state of a walk seldom does. */
const VALUES = { words: 0.4, walk: 2, count: 0.5 };

const feature = (name: readonly unknown[], value = 1): Feature => [name.join("\n"), value];
const stageOf = ({ position }: Derived): string => ["first", "second"][position] ?? "later";
const sizeOf = ({ length }: Derived): number => Math.log(length / USUAL_LIST_ITEMS);

export function situationOf({ intent, calls }: CallPrefix): Situation {
  const words = [...new Set(keywordsOf(intent ?? ""))].slice(0, WORDS_MAX);
  return { intent, calls, words, shapes: shapesIn(intent).slice(0, SHAPES_MAX) };
}

export function toolFeatures({ tool, count, rules }: Candidate, situation: Situation): Option {
  const { calls, words, shapes } = situation;
  const [last, beforeLast] = [calls.at(-1)?.tool, calls.at(-2)?.tool];
  const wasCalled = calls.some((call) => call.tool === tool);
  const earlierUse = wasCalled ? "earlier" : "never";
  const use = last !== undefined && tool === last ? "last" : earlierUse;
  const features: Feature[] = [
    [PRIOR_ODDS, VALUES.count * Math.log(count + UNSEEN_COUNT)],
    feature(["used", use, tool]),
    feature(["after", beforeLast, last, tool]),
    ...shapes.map((shape) => feature(["shape", shape, wasCalled, tool])),
    ...words.map((word) => feature(["word", word, wasCalled, tool], VALUES.words / Math.sqrt(words.length))),
  ];
  if (tool === undefined) return features;
  features.push(feature(["used", use]));
  if (last !== undefined && tool !== last) {
    features.push(feature(["same server", pathOfTool(tool)[0] === pathOfTool(last)[0]]));
    if (tool === beforeLast) features.push(feature(["alternates"]));
  }
  const walk = rules.find(walksList);
  return walk ? [...features, ...walkFeatures(walk, use, situation)] : features;
}

/** Whether the list that the tool usually walks has unread items, and how far the walk has come. */
function walkFeatures(rule: CallRule, use: string, prefix: CallPrefix): Feature[] {
  const next = derive(rule, prefix);
  const stage = next ? stageOf(next) : "none left";
  return [
    feature(["walk", stage, use], VALUES.walk),
    feature(["walk of", stage, use === "never", rule.tool]),
    ...(next ? [feature(["list size", stage], sizeOf(next))] : []),
  ];
}

export function argumentFeatures(tool: string, proposal: Proposal, { calls }: CallPrefix): Option {
  const { args, hitRate, length } = proposal;
  const isRepeat = calls.some((call) => call.tool === tool && isDeepStrictEqual(call.args, args));
  return [
    [PRIOR_ODDS, Math.log(hitRate / (1 - hitRate))],
    feature(["repeat", isRepeat]),
    ...(length > 0 ? [feature(["walk", stageOf(proposal)]), feature(["list size"], sizeOf(proposal))] : []),
  ];
}
