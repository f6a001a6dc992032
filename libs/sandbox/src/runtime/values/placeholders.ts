// In a preview, these stand for the results of the calls that are not sent. They can be indexed and put in a text.
// A program can tell them from real values and can forge their text. Either only spoils the guess.
import { type PlaceholderForm, placeholderPattern, placeholderText } from "../../wire/placeholder-text.ts";
import {
  apply,
  bare,
  dictionary,
  indexOf,
  NativeProxy,
  ownKeys,
  parse,
  slice,
  stringify,
} from "../core/intrinsics.ts";
import { noteProxy } from "../core/plain-data.ts";

interface Part {
  readonly call: string;
  /** The keys that lead to it, as JSON with a comma before each. */
  readonly keys: string;
  readonly isComputed: boolean;
}

const { encodeURIComponent: encode, decodeURIComponent: decode, RegExp: NativeRegExp } = globalThis;
const { exec } = RegExp.prototype;
const { toPrimitive, iterator, asyncIterator } = Symbol;
const INSPECT = Symbol.for("nodejs.util.inspect.custom");
/** It is no promise, and the call is taken to have succeeded. */
const isAbsent = (name: string): boolean =>
  name === "then" || name === "constructor" || name === "error" || name === "isError";

let key = "";
let pattern: RegExp | undefined;
let lastPart = 0;
/** Parts that were taken and never passed on. A test or a comparison runs no trap, and shows only in this way. */
const unexplained = dictionary<Part>();
/** The first part that was used in a way that needs its real value. */
let firstGuess: Part | undefined;
/** The parts that the program has turned into text in this turn, by that text. */
let written = dictionary<Part>();

export function enablePlaceholders(previewKey: string): void {
  key = previewKey;
  pattern = new NativeRegExp(`^${placeholderPattern(key)}$`);
}

function textOf({ call, keys, isComputed }: Part, form: PlaceholderForm): string {
  return placeholderText(key, isComputed ? "computed" : form, call, encode(`[${slice(keys, 1)}]`));
}

function write(part: Part, form: PlaceholderForm): string {
  const text = textOf(part, form);
  written[text] = part;
  return text;
}

function guess<Value>(part: Part, value: Value): Value {
  firstGuess ??= part;
  return value;
}

function childOf(part: Part, name: string): Part {
  if (part.isComputed || indexOf(name, key) >= 0) return { ...part, isComputed: true };
  return { ...part, keys: `${part.keys},${stringify(name)}` };
}

function propertyOf(part: Part, name: string | symbol): unknown {
  switch (name) {
    case "toJSON":
      return () => write(part, "value");
    case "toString":
    case INSPECT:
      return () => write(part, "text");
    case toPrimitive:
      return (hint: string) =>
        hint === "number" ? guess(part, NaN) : write(part, hint === "string" ? "text" : "operand");
    case iterator:
    case asyncIterator:
      return function* () {
        yield guess(part, placeholder(childOf(part, "0"), part));
      };
    default:
      return typeof name === "symbol" || isAbsent(name) ? undefined : placeholder(childOf(part, name), part);
  }
}

/** `holder` is the part that it was taken from. Only such a one can be called, as a method of that part. */
function placeholder(part: Part, holder?: Part): object {
  const id = ++lastPart;
  if (holder) unexplained[id] = part;
  const handler: ProxyHandler<object> = {
    get(_target, name) {
      if (name !== "then") delete unexplained[id];
      return propertyOf(part, name);
    },
    apply(_target, _self, args: unknown[]) {
      delete unexplained[id];
      // A callback, as of `forEach`, would have run.
      if (typeof args[0] === "function") guess(holder ?? part, undefined);
      return placeholder({ ...(holder ?? part), isComputed: true }, holder);
    },
    has: () => guess(part, true),
    ownKeys: () => guess(part, []),
    // A task list's `$ref` asks this before it reads.
    getOwnPropertyDescriptor: () => bare({ configurable: true }),
  };
  return noteProxy(new NativeProxy(holder ? () => {} : {}, bare(handler)));
}

export function holdsPlaceholder(json: string): boolean {
  return pattern !== undefined && indexOf(json, key) >= 0;
}

/** For a value that enters the program: a result, or what one task or capability gives another. */
export function revivePlaceholder(value: unknown): unknown {
  const found = typeof value === "string" && (apply(exec, pattern, [value]) as RegExpExecArray | null);
  if (!found || found[1] === "text" || found[1] === "operand") return value;
  const keys = slice(stringify(parse(decode(found[3]!))), 1, -1);
  return placeholder({ call: found[2]!, keys: keys && `,${keys}`, isComputed: found[1] === "computed" });
}

/** A text that went into no call and no log line was parsed, searched or looked up, and a real one may not have failed. */
function keptText(sent: string): Part | undefined {
  const texts = ownKeys(written) as string[];
  for (let at = 0; at < texts.length; at++) if (indexOf(sent, texts[at]!) < 0) return written[texts[at]!];
  return undefined;
}

/**
 * At the end of a turn: the text of a part whose real value may have led the program another way, if there is one.
 * `sent` is all that the turn has posted.
 */
export function guessedPart(sent: string, hasFailed: boolean): string | undefined {
  if (!pattern) return undefined;
  const part =
    firstGuess ?? unexplained[ownKeys(unexplained)[0] as string] ?? (hasFailed ? keptText(sent) : undefined);
  written = dictionary();
  return part && textOf(part, "value");
}
