// A rule's `when`: an expression in CEL over `args`.
import type { ServerPolicy } from "@reprise/contracts";
import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { LRUCache } from "lru-cache";
import type { RE2JS } from "re2js";
import type { z } from "zod";
import { current, environments } from "./environments.ts";
import { Meter } from "./meter.ts";
import { meteredSource } from "./metered-source.ts";

const CONDITION_CHARS_MAX = 2000;
const MESSAGE_CHARS_MAX = 200;

interface Compiled {
  readonly evaluate: (context: { args: unknown }) => unknown;
  readonly patterns: readonly RE2JS[];
}

const compiled = new LRUCache<string, Compiled>({ max: 1000 });

function compile(when: string): Compiled {
  const known = compiled.get(when);
  if (known) return known;
  if (when.length > CONDITION_CHARS_MAX) throw new Error(`A rule may have ${CONDITION_CHARS_MAX} characters`);
  const { written, metered } = environments();
  const parsed = written.parse(when);
  const { source, patterns } = meteredSource(parsed.ast);
  const { error, type } = parsed.check();
  if (error) throw error;
  if (type !== "bool" && type !== "dyn") throw new Error(`A rule must give true or false, not ${type}`);
  const made = { evaluate: metered.parse(source), patterns };
  compiled.set(when, made);
  return made;
}

/** The library goes on to quote the source, over several lines. */
function messageOf(error: unknown): string {
  const [firstLine = ""] = (error as Error).message.split("\n", 1);
  return firstLine.slice(0, MESSAGE_CHARS_MAX).toWellFormed().replace(/\.$/, "");
}

/** Says why the text cannot be a rule's condition, or nothing if it can. */
export function conditionProblem(when: string): string | undefined {
  try {
    compile(when);
    return undefined;
  } catch (error) {
    const start = (error as { range?: { start: number } }).range?.start;
    return `${messageOf(error)}${start === undefined ? "" : `, at character ${start + 1}`}`;
  }
}

/** A refinement for a policy that is about to be loaded or saved. It names the first rule at fault. */
export function checkRules({ tools }: ServerPolicy, context: z.RefinementCtx): void {
  for (const [tool, { rules = [] }] of Object.entries(tools)) {
    for (const [index, { when }] of rules.entries()) {
      const message = conditionProblem(when);
      if (message)
        return context.addIssue({ code: "custom", message, path: ["tools", tool, "rules", index, "when"] });
    }
  }
}

/** Whole numbers become CEL's integers, which keeps 64-bit ids exact. A Map takes any key, "constructor" too. */
function celValueOf(value: Json): unknown {
  if (isExactInteger(value)) return BigInt(value.rawJSON);
  if (Number.isSafeInteger(value)) return BigInt(value as number);
  if (Array.isArray(value)) return value.map(celValueOf);
  if (!isJsonObject(value)) return value;
  return new Map(Object.entries(value).map(([key, member]) => [key, celValueOf(member)]));
}

/** Tries conditions on one call's arguments, all within one limit on their cost. */
export class Evaluation {
  readonly #args: JsonObject;
  readonly #meter = new Meter();
  #value: unknown;

  constructor(args: JsonObject) {
    this.#args = args;
  }

  holds(when: string): boolean | { readonly error: string } {
    try {
      const { evaluate, patterns } = compile(when);
      Object.assign(current, { meter: this.#meter, patterns });
      const result = evaluate({ args: (this.#value ??= celValueOf(this.#args)) });
      return typeof result === "boolean" ? result : { error: "It gave neither true nor false" };
    } catch (error) {
      return { error: messageOf(error) };
    }
  }
}
