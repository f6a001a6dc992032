// Embeddings put "oldest" beside "youngest" and 3 beside 4, so they can suggest a capability but never justify running
// it. That takes an intent which says what a known one said, word for word, apart from filler and parameter values.
import type { CapabilityParameter } from "@reprise/contracts";
import { isExactInteger, type Json, type JsonObject, parseJson, sameJson } from "@reprise/util/json";
import { stemmer } from "stemmer";
import { scalarText } from "../text/values.ts";

const FILLER = new Set(
  `a all an are can could display every fetch find get give is kindly list look me of please retrieve return see show
  tell the up us what what's would you`.split(/\s+/),
);
const TOKEN = /"([^"]+)"|`([^`]+)`|(?<!\S)'([^']+)'|(\S+)/g;
/** "Yesterday" stood for another value on another day. */
const MOMENT = /\d{4}-\d\d-\d\d|^1\d{9}(\d{3})?$/;

/** An intent that the capability has served, and the values that its parameters had then. */
export interface Phrasing {
  readonly intent: string;
  readonly parameters: readonly CapabilityParameter[];
}

export type Binding =
  { readonly kind: "certain"; readonly args: JsonObject } | { kind: "doubtful"; reason: string };

/** "US" and the "A" of "plan A" are names. */
function isFiller(word: string, isFirst: boolean): boolean {
  const isName = word === word.toUpperCase() && !(isFirst && word === "A");
  return FILLER.has(word.toLowerCase()) && !isName;
}

function tokensOf(intent: string): string[] {
  return [...intent.normalize("NFC").matchAll(TOKEN)].flatMap(([, double, back, single, word], i) => {
    const token = double ?? back ?? single ?? word?.replace(/[.,;:!?]+$/, "");
    return !token || (word && isFiller(token, i === 0)) ? [] : [token];
  });
}

function shapeOf(token: string): string {
  if (String(Number(token)) === token || /^-?[1-9]\d*$/.test(token)) return "number";
  if (/^\p{Lu}[\p{L} ]+$/u.test(token)) return "name";
  return /^[\p{L} ]+$/u.test(token) ? "word" : `code${token.replace(/[\p{L}\p{N}_-]/gu, "")}`;
}

/** Apart from case and number. A stem would not do: "active" and "activated" share one. */
function isSameWord(a: string, b: string): boolean {
  const singular = (word: string): string => word.toLowerCase().replace(/(?<=...)s$/, "");
  const isProse = /^[A-Za-z]+$/.test(a + b);
  return a === b || (isProse && singular(a) === singular(b));
}

const valueIn = ({ parameters }: Phrasing, name: string): Json | undefined =>
  parameters.find((parameter) => parameter.name === name)?.default;

/** What an intent says apart from filler and its parameters' values. */
export function canonicalIntent({ intent, parameters }: Phrasing): string {
  const values = parameters.map((parameter) => scalarText(parameter.default));
  return tokensOf(intent)
    .filter((token) => !values.includes(token))
    .map((token) => stemmer(token))
    .join(" ");
}

/** The parameters that the intent spells out, if it lines up with the known one. */
export function align(
  intent: string,
  known: Phrasing,
  all: readonly Phrasing[],
  given: JsonObject,
): Map<string, Json> | undefined {
  const overridden = Object.keys(given);
  const without = (tokens: string[], values: (Json | undefined)[]): string[] =>
    tokens.filter((token) => !values.map(scalarText).includes(token));
  const ours = without(tokensOf(intent), Object.values(given));
  const theirs = without(
    tokensOf(known.intent),
    overridden.map((name) => valueIn(known, name)),
  );
  if (ours.length === 0 || ours.length !== theirs.length) return undefined;

  const values = new Map<string, Json>();
  for (const [i, token] of ours.entries()) {
    const counterpart = theirs[i] ?? "";
    const slots = known.parameters.filter((parameter) => scalarText(parameter.default) === counterpart);
    const [slot] = slots;
    if (!slot || token === counterpart) {
      if (!isSameWord(token, counterpart)) return undefined;
      for (const { name, default: value = null } of slots) values.set(name, value);
      continue;
    }
    // Only use shows that a word in the intent and a parameter really go together.
    const isSpeltIn = (other: Phrasing): boolean =>
      tokensOf(other.intent).includes(scalarText(valueIn(other, slot.name)) ?? "");
    const hasVaried = all.some(
      (other) => isSpeltIn(other) && !sameJson(valueIn(other, slot.name), slot.default),
    );
    const isAlike = shapeOf(token) === shapeOf(counterpart) && shapeOf(token) !== "word";
    const isUnique = slots.length === 1 && theirs.indexOf(counterpart) === theirs.lastIndexOf(counterpart);
    if (!hasVaried || !isAlike || !isUnique) return undefined;
    const isNumber = typeof slot.default === "number" || isExactInteger(slot.default);
    if (isNumber && !/\d/.test(token)) return undefined;
    values.set(slot.name, isNumber ? parseJson(token) : token);
  }
  return values;
}

/** The arguments that this intent asks for, or why they are in doubt. Nothing if it asks for something else. */
export function bindArguments(
  intent: string,
  parameters: readonly CapabilityParameter[],
  phrasings: readonly Phrasing[],
  given: JsonObject,
): Binding | undefined {
  const fits = phrasings.flatMap((known) => {
    const values = align(intent, known, phrasings, given);
    const isExact = values && [...values].every(([name, value]) => sameJson(value, valueIn(known, name)));
    return values ? [{ known, values, isExact }] : [];
  });
  const exact = fits.filter(({ isExact }) => isExact);
  const best = exact.length > 0 ? exact : fits;
  if (best.length === 0) return undefined;

  const args = new Map(Object.entries(given));
  for (const { name, optional } of parameters.filter((parameter) => !args.has(parameter.name))) {
    const spelt = best.flatMap(({ values }) => (values.has(name) ? [values.get(name)] : []));
    // What the intent leaves unsaid must have been the same in every run that could stand for it.
    const witnesses = exact.length > 0 ? exact.map(({ known }) => known) : phrasings;
    const [value, ...others] = spelt.length > 0 ? spelt : witnesses.map((known) => valueIn(known, name));
    if (optional && value === undefined && others.every((other) => other === undefined)) continue;
    const isDated = spelt.length === 0 && MOMENT.test(scalarText(value) ?? "");
    if (value === undefined || isDated || others.some((other) => !sameJson(other, value))) {
      return { kind: "doubtful", reason: `the intent does not settle its parameter "${name}"` };
    }
    args.set(name, value);
  }
  return { kind: "certain", args: Object.fromEntries(args) };
}
