// Which thing a call is about, as far as its arguments tell: a path, an id, a key.
import { posix } from "node:path";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const DEPTH_MAX = 3;
const VALUES_MAX = 1000;
const VALUE_CHARS_MAX = 1000;

/** Matched against the last word of an argument's name. */
const IDENTIFYING =
  /^(id|uuid|guid|key|path|filepath|file|filename|dir|directory|folder|uri|url|name|slug|number|source|destination|target)s?$/;
/** These say how to read, and not what. */
const OPTIONS = /^(encoding|format|type|mode|sort|order|direction|language|locale|cursor|version|fields)$/;

export interface Argument {
  readonly name: string;
  readonly value: string;
  readonly isIdentifying: boolean;
}

function lastWord(name: string): string {
  return (
    name
      .split(/[^a-z\d]+|(?<=[a-z])(?=[A-Z])/)
      .findLast(Boolean)
      ?.toLowerCase() ?? ""
  );
}

function* argumentsIn(value: Json, name: string, depth: number): Generator<Argument> {
  if (Array.isArray(value) || isJsonObject(value)) {
    if (depth > DEPTH_MAX) return;
    for (const [key, inner] of Object.entries(value))
      yield* argumentsIn(inner, Array.isArray(value) ? name : key, depth + 1);
    return;
  }
  const word = lastWord(name.replace(/[A-Z]{2,}/g, (capitals) => `_${capitals.toLowerCase()}`));
  const isIdentifying = IDENTIFYING.test(word);
  if (typeof value === "string") {
    if (value === "" || value.length > VALUE_CHARS_MAX || OPTIONS.test(word)) return;
    yield { name, value: posix.normalize(value).replace(/(?<=.)\/$/, ""), isIdentifying };
  } else if (isIdentifying && value !== null && typeof value !== "boolean") {
    yield { name, value: JSON.stringify(value), isIdentifying };
  }
}

/** The short texts and the ids among a call's arguments. */
export function argumentsOf(args: JsonObject): Argument[] {
  return argumentsIn(args, "", 0).take(VALUES_MAX).toArray();
}

/** What a read is about: its arguments that are named like identifiers, or else all of them. */
export function subjectOf(read: readonly Argument[]): readonly Argument[] {
  const identifying = read.filter(({ isIdentifying }) => isIdentifying);
  return identifying.length > 0 ? identifying : read;
}

/** Whether a write names a read's subject, and no other thing under one of the same names. */
export function isAbout(write: readonly Argument[], subject: readonly Argument[]): boolean {
  const agrees = (ours: Argument): boolean =>
    write.some(
      ({ name, value, isIdentifying }) => value === ours.value && (isIdentifying || name === ours.name),
    );
  const agreed = new Set(subject.filter(agrees).map(({ name }) => name));
  return (
    agreed.size > 0 &&
    subject.every(({ name }) => agreed.has(name) || !write.some((theirs) => theirs.name === name))
  );
}

/** The folders above each absolute path. A write to a file changes what a read of its folder gives. */
export function foldersAbove(write: readonly Argument[]): string[] {
  return write
    .filter(({ value, isIdentifying }) => isIdentifying && posix.isAbsolute(value))
    .flatMap(({ value }) => [...value.matchAll(/(?<=.)\/|$/g)].map(({ index }) => value.slice(0, index)));
}
