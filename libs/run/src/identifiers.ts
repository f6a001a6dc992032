// Which thing a call is about, as far as its arguments tell: a path, an id, a key.
import { isAbsolute, normalize } from "pathe";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { pathOfTool } from "@reprise/util/tool-names";

const DEPTH_MAX = 3;
const VALUES_MAX = 1000;
const VALUE_CHARS_MAX = 1000;

// These are matched against the last word of an argument's name.
const IDENTIFYING =
  /^(id|uuid|guid|key|path|filepath|file|filename|dir|directory|folder|uri|url|name|slug|number|source|destination|target)s?$/;
/** These say how to read, and not what. */
const OPTIONS =
  /^(encoding|format|type|mode|sort|order|direction|language|locale|cursor|version|fields|limit|offset|page|head|tail|count|size|depth|max|ms)$/;

export interface Argument {
  readonly name: string;
  /** As it was given. `value` is the same with a path made plain, for comparing. */
  readonly text: string;
  readonly value: string;
  readonly isIdentifying: boolean;
}

export const serverOf = ({ tool }: { readonly tool: string }): string | undefined => pathOfTool(tool)[0];

function lastWord(name: string): string {
  return (
    name
      .match(/[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+/g)
      ?.at(-1)
      ?.toLowerCase() ?? ""
  );
}

function* argumentsIn(value: Json, name: string, depth: number): Generator<Argument> {
  if (Array.isArray(value) || isJsonObject(value)) {
    if (depth > DEPTH_MAX) return;
    if (Array.isArray(value)) for (const inner of value) yield* argumentsIn(inner, name, depth + 1);
    else for (const key in value) yield* argumentsIn((value as JsonObject)[key]!, key, depth + 1);
    return;
  }
  if (value === null || typeof value === "boolean") return;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const word = lastWord(name);
  if (text === "" || text.length > VALUE_CHARS_MAX || OPTIONS.test(word)) return;
  yield {
    name,
    text,
    value: normalize(text).replace(/(?<=.)\/$/, ""),
    isIdentifying: IDENTIFYING.test(word),
  };
}

/** Every state of a run shares its calls' arguments, and each view of one asks again. */
const known = new WeakMap<JsonObject, readonly Argument[]>();

/** The short texts and the numbers among a call's arguments. */
export function argumentsOf(args: JsonObject): readonly Argument[] {
  const found = known.get(args) ?? argumentsIn(args, "", 0).take(VALUES_MAX).toArray();
  known.set(args, found);
  return found;
}

/** What a read is about: its arguments that are named like identifiers, or else all of them. */
export function subjectOf(read: readonly Argument[]): readonly Argument[] {
  const identifying = read.filter(({ isIdentifying }) => isIdentifying);
  return identifying.length > 0 ? identifying : read;
}

/** A relative path may name the same file as an absolute one. */
function isSameValue(a: string, b: string): boolean {
  return a === b || (isAbsolute(a) && a.endsWith(`/${b}`)) || (isAbsolute(b) && b.endsWith(`/${a}`));
}

function names(write: readonly Argument[], ours: Argument): boolean {
  return write.some(
    ({ name, value, isIdentifying }) =>
      isSameValue(value, ours.value) && (isIdentifying || name === ours.name),
  );
}

/** The names under which a write has another value than a read. */
function conflictsOf(write: readonly Argument[], read: readonly Argument[]): string[] {
  const agreed = new Set(read.filter((ours) => names(write, ours)).map(({ name }) => name));
  return read
    .map(({ name }) => name)
    .filter((name) => !agreed.has(name) && write.some((theirs) => theirs.name === name));
}

/** How many of a subject's values a write names. */
export function sharedCount(write: readonly Argument[], subject: readonly Argument[]): number {
  return subject.filter((ours) => names(write, ours)).length;
}

/** Whether a write has another value under one of a subject's names. */
export function contradicts(write: readonly Argument[], subject: readonly Argument[]): boolean {
  return conflictsOf(write, subject).length > 0;
}

/** Whether a write names a read's subject and no other thing. Another `name` for the same thing is a renaming. */
export function isAbout(write: readonly Argument[], subject: readonly Argument[]): boolean {
  return (
    subject.some((ours) => names(write, ours)) && conflictsOf(write, subject).every((name) => name === "name")
  );
}

/** For a write that is about a read: whether it surely changed that thing, and not one of the same id elsewhere. */
export function overwrites(write: JsonObject, read: JsonObject): boolean {
  const isDryRun = Object.entries(write).some(
    ([name, value]) => /^dry[_-]?run$/i.test(name) && value === true,
  );
  return !isDryRun && conflictsOf(argumentsOf(write), argumentsOf(read)).every((name) => name === "name");
}

/** For a read of a list of things: the same read of only those that the write names. */
export function narrowedTo(write: readonly Argument[], read: JsonObject): JsonObject | undefined {
  for (const [name, list] of Object.entries(read)) {
    if (!Array.isArray(list)) continue;
    const named = list.filter((item: Json) =>
      argumentsOf({ [name]: item }).some((ours) => names(write, ours)),
    );
    if (named.length > 0 && named.length < list.length) return { ...read, [name]: named };
  }
  return undefined;
}

/** The folders above each absolute path. A write to a file changes what a read of its folder gives. */
export function foldersAbove(write: readonly Argument[]): string[] {
  return write
    .filter(({ value, isIdentifying }) => isIdentifying && isAbsolute(value))
    .flatMap(({ value }) => [...value.matchAll(/(?<=.)\/|$/g)].map(({ index }) => value.slice(0, index)));
}
