import { z } from "zod";

/**
 * - `held`: not sent, and it may yet be.
 * - `sent`: on its way.
 * - `made`: it succeeded, and no undo took it back.
 * - `failed`: its server answered with an error.
 * - `in_doubt`: a write that was sent, and whose outcome nobody knows.
 * - `never_sent`: rejected, denied, unsendable, or left when the run ended.
 * - `dropped`: a read whose answer the run did not wait for.
 * - `undone`: it succeeded, and so did its undo.
 * - `perhaps_undone`: it succeeded, and an undo ran that may have been for it, or that is in doubt.
 */
export const callStatus = z.enum([
  "held",
  "sent",
  "made",
  "failed",
  "in_doubt",
  "never_sent",
  "dropped",
  "undone",
  "perhaps_undone",
]);
export type CallStatus = z.infer<typeof callStatus>;

/** Who or what let a call go. `name` is the key of the person who approved it or its preview, or a rule's condition. */
export const approver = z.object({
  kind: z.enum(["person", "preview", "grant", "rule", "policy"]),
  name: z.string().optional(),
});
export type Approver = z.infer<typeof approver>;

export const changeEntry = z.object({
  call: z.string(),
  tool: z.string(),
  /** What it is about, such as a path or an id, as far as its arguments tell. */
  target: z.string(),
  status: callStatus,
  approver: approver.optional(),
  /** Why it failed, is in doubt or was not sent. */
  reason: z.string().optional(),
});
export type ChangeEntry = z.infer<typeof changeEntry>;

/** `total` and `counts` cover every call. `calls` may be cut, and then keeps those that went wrong. */
export const changeList = z.object({
  total: z.number(),
  counts: z.partialRecord(callStatus, z.number()),
  calls: z.array(changeEntry),
});
export type ChangeList = z.infer<typeof changeList>;

/** The writes that were sent, those taken over from an earlier run, the undos, and the writes that were not sent. */
export const changes = z.object({
  writes: changeList,
  takenOver: changeList,
  undos: changeList,
  unsent: changeList,
});
export type Changes = z.infer<typeof changes>;
