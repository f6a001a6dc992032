// What the analyzer tells the optimizer: enough to plan and to emit code without parsing again.
import { z } from "zod";
import { permissionSet, program } from "../messages/submission.ts";
import { logicalDag } from "./logical-dag.ts";
import { loopReads, readGroup } from "./read-ahead.ts";

const span = z.tuple([z.number(), z.number()]);

/** A part of a rewritten text that is the original's: its offset, its offset there, and its length. */
const copiedSpan = z.tuple([z.number(), z.number(), z.number()]);
export type CopiedSpan = z.infer<typeof copiedSpan>;

/** A place where code can be added without the program or V8's error messages showing it. */
const probe = z.object({
  /** After an expression's `value`, inside an empty list of `arguments`, or before a `statement` or `declaration`. */
  shape: z.enum(["value", "arguments", "statement", "declaration"]),
  span,
  /** Indexes of the units that control passes to here. */
  enters: z.array(z.number()),
  /** Ids of the logical nodes that have run when control gets here. */
  ran: z.array(z.string()),
  /** The node of the call that comes next. */
  site: z.string().optional(),
  reads: readGroup.optional(),
});
export type Probe = z.infer<typeof probe>;

const namedSpan = z.object({ span, name: z.string() });

/** Where promises come from that the sandbox cannot see being made. Each async function is in one list at most. */
const promiseSources = z.object({
  /** `new Promise(...)` */
  made: z.array(span),
  /** What is inside the braces of an async function, or after its arrow. */
  bodies: z.array(z.object({ span, isExpression: z.boolean() })),
  /** The operands of those bodies' `return` statements. */
  returned: z.array(span),
  /** Their `return` statements without one, which in a `finally` block take an earlier one's place. */
  bareReturns: z.array(span),
  /** Async function expressions that are watched from outside, since their parameters can throw. */
  functions: z.array(namedSpan),
  /** The same for declarations. The span is that of the statements among which one stands. */
  declared: z.array(namedSpan),
});
export type PromiseSources = z.infer<typeof promiseSources>;

/** The body of an async function, in plain JavaScript. */
const script = z.object({
  text: z.string(),
  /** Leads back to the text as submitted. */
  copied: z.array(copiedSpan),
  /** No name in `text` starts with this. */
  freePrefix: z.string(),
  /** Names in scope that it declares again with `var`, which keeps their value. */
  redeclared: z.array(z.string()),
  /** Inner ones first. */
  probes: z.array(probe),
  /** The operands of its `throw` statements. */
  thrown: z.array(span),
  promises: promiseSources.optional(),
  loops: z.array(z.object({ statement: span, body: span, reads: loopReads })),
});
export type Script = z.infer<typeof script>;

/** Logical nodes that cannot be split safely. Every physical task is made of whole units. */
export const unit = z.object({
  kind: z.enum(["call", "code", "region"]),
  /** Ids of its executable nodes. */
  nodes: z.array(z.string()),
  /** Ids of the nodes in their callbacks. */
  nested: z.array(z.string()),
  pure: z.boolean(),
  permissionSet: permissionSet.optional(),
  keptInOrder: z.string().optional(),
});
export type Unit = z.infer<typeof unit>;

/** One entry of a task list. Its id is also that of its logical node. */
const analyzedStep = z.object({
  id: z.string(),
  dependsOn: z.array(z.string()),
  when: script.optional(),
  run: script,
  /** A function that takes the step's value and registers its undo. */
  undo: z.string().optional(),
});
export type AnalyzedStep = z.infer<typeof analyzedStep>;

export const analysis = z.object({
  program,
  logical: logicalDag,
  /** In dependency order. */
  units: z.array(unit),
  body: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("program"), script }),
    z.object({ kind: z.literal("steps"), steps: z.array(analyzedStep) }),
  ]),
});
export type Analysis = z.infer<typeof analysis>;
