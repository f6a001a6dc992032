// What the analyzer knows about reads that may be sent before the program reaches them.
import { z } from "zod";

/** An expression that can be worked out early without running any of the program's own code. */
export type EarlyValue =
  | { readonly kind: "constant"; readonly value?: null | boolean | number | string | undefined }
  /** One of the program's variables, as it is where the hint is given. */
  | { readonly kind: "variable"; readonly name: string }
  /** A loop's item or counter, or a callback's parameter. */
  | { readonly kind: "slot"; readonly slot: number }
  | { readonly kind: "operator"; readonly operator: string; readonly operands: readonly EarlyValue[] }
  | { readonly kind: "array"; readonly items: readonly EarlyValue[] }
  | { readonly kind: "lambda"; readonly slots: readonly number[]; readonly body: EarlyValue }
  /** A call of the method of that name on `PlanHooks.early.values`. */
  | { readonly kind: "helper"; readonly name: EarlyHelper; readonly operands: readonly EarlyValue[] };

const earlyHelper = z.enum(["get", "primitive", "list", "concat", "object", "entries", "method", "global"]);
export type EarlyHelper = z.infer<typeof earlyHelper>;

const earlyValue: z.ZodType<EarlyValue> = z.lazy(() =>
  z.discriminatedUnion("kind", [
    z.object({
      kind: z.literal("constant"),
      value: z.union([z.null(), z.boolean(), z.number(), z.string()]).optional(),
    }),
    z.object({ kind: z.literal("variable"), name: z.string() }),
    z.object({ kind: z.literal("slot"), slot: z.number() }),
    z.object({ kind: z.literal("operator"), operator: z.string(), operands: z.array(earlyValue) }),
    z.object({ kind: z.literal("array"), items: z.array(earlyValue) }),
    z.object({ kind: z.literal("lambda"), slots: z.array(z.number()), body: earlyValue }),
    z.object({ kind: z.literal("helper"), name: earlyHelper, operands: z.array(earlyValue) }),
  ]),
);

/** What the program will do next, as far as it matters to early reads. */
const earlyStep = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("read"), path: z.array(z.string()), args: earlyValue }),
  /** One read for each item of `inputs`, as a loop or a `map` will make them. */
  z.object({ kind: z.literal("reads"), path: z.array(z.string()), inputs: earlyValue }),
  /** It will change this object: one property, or any, or with `deep` anything that the object holds. */
  z.object({ kind: z.literal("change"), target: earlyValue, key: z.string().optional(), deep: z.boolean() }),
]);
export type EarlyStep = z.infer<typeof earlyStep>;

/** The reads that go out together with one call. */
export const readGroup = z.object({
  /** The path of that call, when its own arguments are the value that the probe holds. */
  leader: z.array(z.string()).optional(),
  steps: z.array(earlyStep),
});
export type ReadGroup = z.infer<typeof readGroup>;

/** The reads of a loop's later iterations. Slot `slot` holds the item or the counter. */
export const loopReads = z.object({
  slot: z.number(),
  over: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("items"), items: earlyValue }),
    z.object({ kind: z.literal("counter"), first: earlyValue, test: earlyValue, next: earlyValue }),
  ]),
  steps: z.array(earlyStep),
  /** A call in the loop's head whose result `over` needs, and the slot that receives it. */
  awaited: z.object({ slot: z.number(), span: z.tuple([z.number(), z.number()]) }).optional(),
});
export type LoopReads = z.infer<typeof loopReads>;

/** Methods and functions of the standard library that the sandbox can apply early. */
export const EARLY_METHODS: readonly string[] = `
  at concat entries every fill filter find findIndex findLast flat flatMap get has includes indexOf join keys map
  reduce reverse slice some sort toReversed toSorted values
  charAt endsWith lastIndexOf localeCompare padEnd padStart replace replaceAll split startsWith substr substring
  toLowerCase toUpperCase trim trimEnd trimStart toFixed toString`
  .trim()
  .split(/\s+/);

export const EARLY_GLOBALS: readonly string[] = `
  Boolean Number String parseFloat parseInt encodeURI encodeURIComponent Set Array Array.from Array.isArray
  JSON.parse JSON.stringify Math.abs Math.ceil Math.floor Math.max Math.min Math.pow Math.round Math.trunc
  Object.entries Object.fromEntries Object.keys Object.values`
  .trim()
  .split(/\s+/);
