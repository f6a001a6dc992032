// "Calls like this": the same folder, the same other arguments and no further ones, whatever the text that is sent.
import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { Evaluation } from "./condition.ts";
import { parsePath } from "./within.ts";

/** More than a person will read before saying yes. */
const DRAWN_CHARS_MAX = 1000;
const INT_MAX = 2n ** 63n - 1n;

// Arguments are told apart by the last word of their names. An unknown name keeps its value, which errs on the narrow side.
const PAYLOAD =
  /^(contents?|text|body|message|title|subject|description|comment|summary|notes?|edits|blocks|value)$/;
const FILE = /^(paths?|files?|filenames?|filepath)$/;
const PERHAPS_FILE = /^(source|src|destination|dest|target|key)$/;
const FOLDER = /^(dir|directory|folder|cwd|root)$/;

const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while|constructor|prototype)$/;

/** Characters that hide or reorder text are spelt out, so that the rule reads as it works. */
function quote(text: string): string {
  return JSON.stringify(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => {
    const code = char.codePointAt(0)!.toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}

function literalOf(value: Json): string {
  if (typeof value === "string") return quote(value);
  if (isExactInteger(value)) return `${value.rawJSON}${BigInt(value.rawJSON) > INT_MAX ? "u" : ""}`;
  if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value))
    return value.toExponential();
  if (Array.isArray(value)) return `[${value.map(literalOf).join(", ")}]`;
  if (!isJsonObject(value)) return String(value);
  const entries = Object.entries(value).map(([key, member]) => `${quote(key)}: ${literalOf(member)}`);
  return `{${entries.join(", ")}}`;
}

function wordsOf(name: string): string[] {
  return name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[_\s-]/);
}

/** The one folder that the argument's paths are in. Never the root, which would cover everything. */
function folderOf(words: readonly string[], value: Json): string | undefined {
  const noun = words.at(-1) ?? "";
  const isFolder =
    words.some((word) => FOLDER.test(word)) || (FILE.test(noun) && words[0]?.startsWith("repo"));
  if (!isFolder && !FILE.test(noun) && !PERHAPS_FILE.test(noun)) return undefined;
  const folders = new Set<string | undefined>();
  for (const path of Array.isArray(value) ? value : [value]) {
    if (typeof path !== "string") return undefined;
    try {
      const { root, segments } = parsePath(path);
      const kept = isFolder ? segments : segments.slice(0, -1);
      const isPlace = kept.length > 0 && (root !== "" || !PERHAPS_FILE.test(noun));
      folders.add(isPlace ? root + kept.join("/") : undefined);
    } catch {
      return undefined;
    }
  }
  return folders.size === 1 ? [...folders][0] : undefined;
}

function conditionOn(name: string, value: Json, call: Evaluation): string {
  const member = /^[a-z]\w*$/i.test(name) && !RESERVED.test(name) ? `args.${name}` : `args[${quote(name)}]`;
  const folder = folderOf(wordsOf(name), value);
  const inFolder = folder && `within(${member}, ${quote(folder)})`;
  return inFolder && call.holds(inFolder) === true ? inFolder : `${member} == ${literalOf(value)}`;
}

/** A condition that holds for this call. Nothing if none would be both short and narrower than "always allow". */
export function drawCondition(args: JsonObject): string | undefined {
  const names = Object.keys(args).sort();
  const pinned = names.filter((name) => !PAYLOAD.test(wordsOf(name).at(-1) ?? ""));
  const values = pinned.map((name) => args[name] ?? null);
  if (pinned.length === 0 || JSON.stringify([names, values]).length > DRAWN_CHARS_MAX) return undefined;
  const call = new Evaluation(args);
  const when = [
    ...pinned.map((name) => conditionOn(name, args[name] ?? null, call)),
    `args.all(name, name in ${literalOf(names)})`,
  ].join(" && ");
  return call.holds(when) === true ? when : undefined;
}
