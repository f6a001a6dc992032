// The host's side of a preview's placeholders: it makes them, and finds them in what a guest asks for.
import { randomInt } from "node:crypto";
import { unescape } from "node:querystring";
import type { Reference, ResultPart } from "@reprise/contracts";
import { isJsonObject, type Json, type JsonObject, tryParseJson } from "@reprise/util/json";
import { z } from "zod";
import { OPENING, placeholderPattern, placeholderText } from "../wire/placeholder-text.ts";

const NUMBER = /^-?\d[\d.]*$/;
const keys = z.array(z.string());
const twelveDigits = (): number => randomInt(1e11, 1e12);

export interface ShownArguments {
  /** With a description in place of each placeholder. */
  readonly args: JsonObject;
  readonly references: Reference[];
  /** Some of it is worked out from a result, so that no real call can be compared with it. */
  readonly isComputed: boolean;
}

type Piece = string | { part: ResultPart; isValue: boolean; isOperand: boolean };

/** As `made.length + 1` comes out. */
function isSum(pieces: readonly Piece[]): boolean {
  const isTerm = (piece: Piece): boolean =>
    typeof piece === "string" ? NUMBER.test(piece) : piece.isOperand;
  return pieces.length > 1 && pieces.every(isTerm) && pieces.some((piece) => typeof piece === "string");
}

function describePart({ call, path, computed }: ResultPart): string {
  const part = `result of call ${call}${path.length > 0 ? `: ${path.join(".")}` : ""}`;
  return computed ? `‹computed from ${part}›` : `‹${part}›`;
}

export class Placeholders {
  /** Digits, which a change of case or an encoding for a URL leaves as they are. */
  readonly key: string = `${twelveDigits()}${twelveDigits()}`;
  readonly #pattern = new RegExp(placeholderPattern(this.key), "g");
  readonly #made = new Set<string>();

  /** The value to settle a call with. */
  for(call: string): string {
    this.#made.add(call);
    return placeholderText(this.key, "value", call, encodeURIComponent("[]"));
  }

  /** Also one that the program has mangled. */
  occurIn(value: unknown): boolean {
    return JSON.stringify(value).includes(this.key);
  }

  /** An error may quote only the start of one. */
  mayBeQuotedIn(message: string): boolean {
    return this.#made.size > 0 && (message.includes(OPENING) || message.includes(this.key));
  }

  /** The text with a description in place of each placeholder. */
  describe(text: string): string {
    return this.#split(text)
      .map((piece) => (typeof piece === "string" ? piece : describePart(piece.part)))
      .join("");
  }

  show(given: JsonObject): ShownArguments {
    const references: Reference[] = [];
    let isComputed = false;
    const showText = (text: string, at: string[]): string => {
      const pieces = this.#split(text);
      const [only] = pieces;
      if (pieces.length === 1 && typeof only === "object" && only.isValue) {
        isComputed ||= only.part.computed === true;
        references.push({ at, value: only.part });
        return describePart(only.part);
      }
      // A value within a text was put there by `JSON.stringify`.
      const parts = isSum(pieces)
        ? pieces.flatMap((it) => (typeof it === "string" ? [] : { ...it.part, computed: true }))
        : pieces.map((it) =>
            typeof it === "string" ? it : { ...it.part, ...(it.isValue && { computed: true }) },
          );
      isComputed ||= parts.some((it) => (typeof it === "string" ? it.includes(this.key) : it.computed));
      if (parts.some((it) => typeof it !== "string")) references.push({ at, text: parts });
      return parts.map((it) => (typeof it === "string" ? it : describePart(it))).join("");
    };
    const show = (value: Json, at: string[]): Json => {
      if (typeof value === "string") return value.includes(this.key) ? showText(value, at) : value;
      if (Array.isArray(value)) return value.map((item: Json, index) => show(item, [...at, String(index)]));
      if (!isJsonObject(value)) return value;
      const entries = Object.entries(value).map(([name, item]) => {
        isComputed ||= name.includes(this.key);
        return [this.describe(name), show(item, [...at, this.describe(name)])];
      });
      return Object.fromEntries(entries) as JsonObject;
    };
    const args = this.occurIn(given) ? (show(given, []) as JsonObject) : given;
    return { args, references, isComputed };
  }

  /** Only a placeholder for a call that was given one counts. */
  #split(text: string): Piece[] {
    const pieces = [];
    let from = 0;
    for (const { 0: whole, 1: form, 2: call = "", 3: encoded = "", index } of text.matchAll(this.#pattern)) {
      const { data: path } = keys.safeParse(tryParseJson(unescape(encoded)));
      if (!path || !this.#made.has(call)) continue;
      const part = { call, path, ...(form === "computed" && { computed: true }) };
      const isOperand = form === "operand";
      pieces.push(text.slice(from, index), { part, isOperand, isValue: form !== "text" && !isOperand });
      from = index + whole.length;
    }
    return [...pieces, text.slice(from)].filter((piece) => piece !== "");
  }
}
