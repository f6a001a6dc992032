// The CEL that rules are written in, and the functions that count its cost.
import { createRequire } from "node:module";
import type * as Cel from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";
import { CHARS_PER_STEP, Meter, weightOf } from "./meter.ts";
import { within } from "./within.ts";

const LIMITS = { maxDepth: 32, maxAstNodes: 300 };
/** Rewriting wraps every operand in a call. */
const REWRITTEN_LIMITS = { maxDepth: 3 * LIMITS.maxAstNodes, maxAstNodes: 3 * LIMITS.maxAstNodes };
const STEPS_PER_PATH = 20;
const PATH_CHARS_PER_STEP = 2;

/** Set before each evaluation, which is synchronous: the library hands a function nothing but its arguments. */
export const current: { meter: Meter; patterns: readonly RE2JS[] } = { meter: new Meter(), patterns: [] };

function charged<Value>(steps: number, value: Value): Value {
  current.meter.charge(steps);
  return value;
}

const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};

function writtenEnvironment(): Cel.Environment {
  const { Environment } = createRequire(import.meta.url)("@marcbachmann/cel-js") as typeof Cel;
  const written = new Environment({ homogeneousAggregateLiterals: false, limits: LIMITS })
    .registerVariable("args", "map<string, dyn>")
    .registerFunction("within(dyn, string): bool", (paths: unknown, folder: string) => {
      const count = Array.isArray(paths) ? paths.length : 1;
      const chars = (weightOf(paths) - count) * CHARS_PER_STEP + count * folder.length;
      current.meter.charge(count * STEPS_PER_PATH + chars / PATH_CHARS_PER_STEP);
      return within(paths, folder);
    });
  // JSON has one kind of number, so a price of 2 must multiply as one of 2.5 does.
  for (const [sign, operate] of Object.entries(ARITHMETIC)) {
    const onNumbers = (a: unknown, b: unknown): number => operate(Number(a), Number(b));
    written.registerOperator(`int ${sign} double: double`, onNumbers);
    written.registerOperator(`double ${sign} int: double`, onNumbers);
  }
  return written;
}

function meteredEnvironment(written: Cel.Environment): Cel.Environment {
  return written
    .clone({ limits: REWRITTEN_LIMITS })
    .registerFunction("paid(dyn): dyn", (value: unknown) => charged(weightOf(value), value))
    .registerFunction("iterated(dyn, int): dyn", (items: unknown, stepsPerItem: bigint) => {
      const count = items instanceof Map ? items.size : Array.isArray(items) ? items.length : weightOf(items);
      return charged(count * Number(stepsPerItem), items);
    })
    .registerFunction("includes(string, string): bool", (text: string, part: string) =>
      charged(weightOf(text) * (part.length / CHARS_PER_STEP), text).includes(part),
    )
    .registerFunction("fits(string, int): bool", (text: string, index: bigint) => {
      const pattern = current.patterns[Number(index)]!;
      return charged(weightOf(text) * pattern.programSize(), pattern).test(text);
    });
}

interface Environments {
  /** For a condition as people write it. */
  readonly written: Cel.Environment;
  /** For one that `meteredSource` has rewritten. */
  readonly metered: Cel.Environment;
}

let made: Environments | undefined;

/** Made on first use, since every command loads a configuration and most have no rules. */
export function environments(): Environments {
  if (made) return made;
  const written = writtenEnvironment();
  return (made = { written, metered: meteredEnvironment(written) });
}
