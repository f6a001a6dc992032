// Words that tell nothing about anyone's data, beyond those of which field names are made.
import { SCOPE_NAMES } from "@reprise/contracts";
import { isFieldWord } from "@reprise/language/shapes";
import { splitIdentifier } from "./tool-text.ts";

const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

const CODE_WORDS = setOf(`
acc arr buf cb cur csv ctx dep escape expr fn follow major minor js helper len lines matches md nums obj pair parse parsed prev re regex req res resp
rest sep separator seen str tmp todo ts txt utf walk
alter and asc between cast coalesce conflict create cross desc distinct drop else exists having hex if ignore ilike inner
integer into lower not null or outer pragma replace returning sqlite then union upper values varchar when where`);

const ERROR_WORDS = setOf(`
a again already ambiguous an any are argument at bad because been being broken busy but cannot closed constraint could
denied deprecated did directory do does duplicate eacces eexist eisdir either executing enoent enotdir exceed exceeded expected
failed fatal few finds first forbidden get given got had has have illegal implemented incorrect insufficient internal invalid
it iterable large least locked long malformed many match most must near need needed needs neither never non nor nothing
one only outside overdue pathspec permitted properties reached reading refused rejected required retry should slow small
specified spent stale such supported syntax than that the there this timed too try unable unauthorized unavailable
undefined unexpected unrecognized unsupported using was were while within without would wrong yet`);

/** Texts that mean something to JavaScript or to a system. */
const CONSTANTS = setOf(`
en en-US utf8 utf-8 ascii latin1 hex base64 base64url SHA-1 SHA-256 SHA-384 SHA-512 g i m s u gi gm gs gmi
string number boolean object undefined function NULL None True False true false null UTC /dev/null`);

const namesIn = (holder: object): string[] => Object.getOwnPropertyNames(holder);
const CLASSES = [
  Object,
  Array,
  String,
  Number,
  Date,
  RegExp,
  Map,
  Set,
  Promise,
  Error,
  Buffer,
  DataView,
  URL,
  URLSearchParams,
  Iterator,
];
/** Those of JavaScript, and of what a program finds in scope. */
const BUILT_IN_NAMES: ReadonlySet<string> = new Set([
  ...[globalThis, Math, JSON, Intl, console, Uint8Array.prototype].flatMap(namesIn),
  ...CLASSES.flatMap((each) => [...namesIn(each), ...namesIn(each.prototype)]),
  ...SCOPE_NAMES,
  ...setOf("minimumFractionDigits maximumFractionDigits timeZone dateStyle timeStyle"),
  ...setOf(
    "ToolError PermissionError human agent subtle digest randomUUID getRandomValues groups encode decode",
  ),
]);

/** In lower case, split at punctuation, at digits and at the humps of camel case. */
export function wordsIn(text: string): string[] {
  return (
    splitIdentifier(text)
      .toLowerCase()
      .match(/[\p{L}\p{M}]+|\p{N}+|\p{So}/gu) ?? []
  );
}

export const isBuiltInName = (name: string): boolean => BUILT_IN_NAMES.has(name);
export const isConstant = (text: string): boolean => CONSTANTS.has(text);
export const isCodeWord = (word: string): boolean =>
  /^[a-z]$|^\d\d?$/.test(word) ||
  isFieldWord(word) ||
  CODE_WORDS.has(word) ||
  CODE_WORDS.has(word.replace(/s$/, ""));
export const isErrorWord = (word: string): boolean =>
  /\D/.test(word) && (ERROR_WORDS.has(word) || isCodeWord(word));

/** Whether anyone may see this name of a field or a method. */
export function isCommonName(name: string): boolean {
  return isBuiltInName(name) || (/^[A-Za-z_$][\w$]*$/.test(name) && isMadeOf(name, isCodeWord));
}

/** `v1` and the like are what other variables are renamed to. */
export function isCommonVariable(name: string): boolean {
  return !/^v\d+$/.test(name) && (isCommonName(name) || /^[a-z_$]{1,2}$/.test(name));
}

/** Whether a name is made of the given words. Several numbers could be a date or an address. */
export function isMadeOf(name: string, isKnown: (word: string) => boolean): boolean {
  const words = wordsIn(name);
  return words.every(isKnown) && words.filter((word) => /\d/.test(word)).length <= 1;
}
