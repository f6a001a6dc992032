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
