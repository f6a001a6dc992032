// How the arguments of a call follow from what came before it.
import type { PastCall } from "@reprise/contracts";
import { canonicalJson, type Json, type JsonObject } from "@reprise/util/json";
import { jsonLengthUpTo } from "@reprise/util/slicing";
import { isNamedSecret, isSecretKey, SECRET_CHARS_MIN, secretsIn } from "../programs/secrets.ts";
import { partsOf, scalarText } from "../text/values.ts";
import { itemsOfListing, type Listing, listingsWith } from "./listings.ts";
import { type Path, pathsTo, valueAt } from "./paths.ts";

export interface CallPrefix {
  readonly intent?: string | undefined;
  readonly calls: readonly PastCall[];
}

interface Origin {
  /** Always its latest call. */
  readonly tool: string;
  readonly part: "args" | "result";
}

export type Source =
  | (Origin & { readonly kind: "field"; readonly path: Path })
  /** `path` within the first item of `list` that has not been used yet. */
  | (Origin & { readonly kind: "item"; readonly list: Path; readonly path: Path })
  /** The first item of a text listing that has not been used yet. */
  | (Origin & Listing & { readonly kind: "line" })
  /** The one token of the intent that has this shape. */
  | { readonly kind: "intent"; readonly shape: string }
  | { readonly kind: "constant"; readonly value: Json };

/** A source for each argument of one tool. */
export interface CallRule {
  readonly tool: string;
  readonly sources: readonly (readonly [argument: string, source: Source])[];
}

const RECENT_TOOLS_MAX = 8;
const CONSTANT_CHARS_MAX = 200;
const LIST_ITEMS_MAX = 200;
/** A larger argument, such as a file's contents, is slow to compare and to check for secrets. */
const ARGUMENT_CHARS_MAX = 8000;

const isTooLarge = (value: Json | undefined): boolean =>
  jsonLengthUpTo(value, ARGUMENT_CHARS_MAX) === Infinity;

/** What identifiers of one family share: `a_a_9` for `ivan_rossi_85`, `X6` for `SI5UKW`. Plain words have none. */
function shapeOf(token: string): string | undefined {
  if (/^[A-Z\d]{4,}$/.test(token) && /[A-Z]/.test(token)) return `X${token.length}`;
  if (!/[\d_@/.]/.test(token)) return undefined;
  return token.replace(/\p{L}+/gu, "a").replace(/\d+/g, "9");
}

const tokensOf = (intent = ""): string[] => intent.match(/[\p{L}\d/](?:[\p{L}\d_@/.:-]*[\p{L}\d])?/gu) ?? [];

/** The kinds of identifier that an intent holds. */
export function shapesIn(intent: string | undefined): string[] {
  return [...new Set(tokensOf(intent).flatMap((token) => shapeOf(token) ?? []))];
}

function onlyTokenShaped(intent: string | undefined, shape: string): string | undefined {
  const [token, ...rivals] = new Set(tokensOf(intent).filter((each) => shapeOf(each) === shape));
  return rivals.length === 0 ? token : undefined;
}

function latestCall(tool: string, { calls }: CallPrefix): PastCall | undefined {
  return calls.findLast((call) => call.tool === tool);
}

function rootOf({ tool, part }: Origin, prefix: CallPrefix): Json | undefined {
  return latestCall(tool, prefix)?.[part];
}

/** The ways to read one occurrence of a value: as the next item of its list, at its position, as the last. */
function sourcesAt(origin: Origin, root: Json | undefined, path: Path): Source[] {
  const field: Source = { kind: "field", ...origin, path };
  const at = path.findLastIndex((step) => typeof step === "number");
  if (at < 0) return [field];
  const [list, rest] = [path.slice(0, at), path.slice(at + 1)];
  const isLast = path[at] === (valueAt(root, list) as Json[]).length - 1;
  const last: Source[] = isLast ? [{ kind: "field", ...origin, path: [...list, -1, ...rest] }] : [];
  return [{ kind: "item", ...origin, list, path: rest }, field, ...last];
}

/** Whether it holds what these calls have under a name such as `password`, though its own name says nothing. */
function repeatsSecret(value: Json, calls: readonly Omit<PastCall, "tool">[]): boolean {
  const texts = partsOf(value).flatMap((part) => scalarText(part.value) ?? []);
  const isRepeated = (text = ""): boolean =>
    text.length >= SECRET_CHARS_MIN && texts.some((each) => each.includes(text));
  return calls.some(({ args, result }) =>
    [args, result].some((root) =>
      partsOf(root).some((part) => isRepeated(scalarText(part.value)) && isSecretKey(part.key)),
    ),
  );
}

/** The tools that were called last, the latest first. */
export function recentTools({ calls }: CallPrefix): string[] {
  return [...new Set(calls.map((call) => call.tool).reverse())].slice(0, RECENT_TOOLS_MAX);
}

/** Every source that could have given this argument, the most specific first. */
export function explain(argument: string, args: JsonObject, prefix: CallPrefix): Source[] {
  const value = args[argument] ?? null;
  if (isTooLarge(value)) return [];
  // Rules serve all of a tenant's callers, so none may hold a secret or lead to one.
  if (secretsIn(argument, value, isNamedSecret(argument, args)).length > 0) return [];
  const recent = recentTools(prefix);
  if (repeatsSecret(value, [{ args }, ...recent.map((tool) => latestCall(tool, prefix)!)])) return [];
  const origins = recent.flatMap((tool): Origin[] => [
    { tool, part: "result" },
    { tool, part: "args" },
  ]);
  const sources = origins.flatMap((origin) => {
    const root = rootOf(origin, prefix);
    const listings = origin.part === "result" ? listingsWith(value, latestCall(origin.tool, prefix)!) : [];
    return [
      ...pathsTo(root, value).flatMap((path) => sourcesAt(origin, root, path)),
      ...listings.map((listing): Source => ({ kind: "line", ...origin, ...listing })),
    ];
  });
  const shape = typeof value === "string" ? shapeOf(value) : undefined;
  if (shape && onlyTokenShaped(prefix.intent, shape) === value) sources.push({ kind: "intent", shape });
  if (canonicalJson(value).length <= CONSTANT_CHARS_MAX) sources.push({ kind: "constant", value });
  return sources;
}

const isWalk = ({ kind }: Source): boolean => kind === "item" || kind === "line";
export const walksList = ({ sources }: CallRule): boolean => sources.some(([, source]) => isWalk(source));

/** A value for each item of the list that the source walks, or else its only value. */
function read(source: Source, prefix: CallPrefix): (Json | undefined)[] {
  switch (source.kind) {
    case "field":
      return [valueAt(rootOf(source, prefix), source.path)];
    case "item": {
      const list = valueAt(rootOf(source, prefix), source.list);
      const items = Array.isArray(list) ? (list as Json[]).slice(0, LIST_ITEMS_MAX) : [];
      return items.map((item) => valueAt(item, source.path));
    }
    case "line":
      return itemsOfListing(source, latestCall(source.tool, prefix)).slice(0, LIST_ITEMS_MAX);
    case "intent":
      return [onlyTokenShaped(prefix.intent, source.shape)];
    case "constant":
      return [source.value];
  }
}

export interface Derived {
  readonly args: JsonObject;
  /** How many items of the list were passed over as used. */
  readonly position: number;
  /** How many items the list has, or 0 if the rule walks none. */
  readonly length: number;
}

/** A plain number of this size may have lost digits, as in a trace that another program parsed. */
const mayBeRounded = (args: Json): boolean =>
  partsOf(args).some(({ value }) => Number.isInteger(value) && !Number.isSafeInteger(value));

function keyOf(value: Json = null): string {
  if (isTooLarge(value)) return "";
  return typeof value === "object" ? canonicalJson(value) : JSON.stringify(value);
}

/** The arguments that the rule gives here, or nothing if a source is absent or its list is used up. */
export function derive({ tool, sources }: CallRule, prefix: CallPrefix): Derived | undefined {
  const columns = sources.map(([argument, source]) => ({
    argument,
    walks: isWalk(source),
    values: read(source, prefix),
  }));
  const walking = columns.filter(({ walks }) => walks);
  const length = walking[0]?.values.length ?? 0;
  const itemIn = (args: JsonObject = {}): string =>
    walking.map(({ argument }) => keyOf(args[argument])).join();
  const earlier = length > 0 ? prefix.calls.filter((call) => call.tool === tool) : [];
  const used = new Set(earlier.map((call) => itemIn(call.args)));

  for (let position = 0; position < Math.max(length, 1); position += 1) {
    const entries = columns.map(
      ({ argument, walks, values }) => [argument, values[walks ? position : 0]] as const,
    );
    if (entries.some(([, value]) => value === undefined || isTooLarge(value))) return undefined;
    const args = Object.fromEntries(entries) as JsonObject;
    if (!used.has(itemIn(args))) return mayBeRounded(args) ? undefined : { args, position, length };
  }
  return undefined;
}
