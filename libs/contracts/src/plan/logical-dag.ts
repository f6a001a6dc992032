import { z } from "zod";
import { effect, verdict } from "../control/catalogue.ts";
import { position } from "../outcome.ts";

export const logicalNode = z.object({
  id: z.string(),
  kind: z.enum(["tool", "capability", "operation", "decision", "loop", "question"]),
  /** `db:query`, `code:filter` and so on. */
  tool: z.string(),
  executable: z.boolean(),
  nestingLevel: z.number(),
  /** The `tool` of the operation whose callback holds this one. */
  parentOperation: z.string().optional(),
  range: z.object({ start: position, end: position }).optional(),
  effect: effect.optional(),
  verdict: verdict.optional(),
  /** Rules on its arguments will decide, so it may not ask after all. */
  conditional: z.boolean().optional(),
});
export type LogicalNode = z.infer<typeof logicalNode>;

export const logicalEdge = z.object({
  from: z.string(),
  to: z.string(),
  kind: z.enum(["data", "order", "condition"]),
});
export type LogicalEdge = z.infer<typeof logicalEdge>;

/** Every operation of a program: what the learner and the dashboard see. */
export const logicalDag = z.object({
  /** In logical order: by depth, then by source position. */
  nodes: z.array(logicalNode),
  edges: z.array(logicalEdge),
});
export type LogicalDag = z.infer<typeof logicalDag>;
