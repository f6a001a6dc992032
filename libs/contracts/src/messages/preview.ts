// What a program would go on to do, found by running a copy of it that sends no write.
import { z } from "zod";
import { effect } from "../control/catalogue.ts";
import { instant } from "../identity.ts";
import { jsonObject } from "../json.ts";
import { runError } from "../outcome.ts";
import { diagnostic } from "../plan/diagnostic.ts";
import { changedRead } from "./decision.ts";

/** A part of the result of a call that the preview did not send. */
export const resultPart = z.object({
  /** The `id` of that call in the preview. */
  call: z.string(),
  /** The keys that lead to the part. None: the whole result. */
  path: z.array(z.string()),
  /** The program works something out from the part, so what it will send cannot be told. */
  computed: z.boolean().optional(),
});
export type ResultPart = z.infer<typeof resultPart>;

/** The argument at the keys `at` is a part of an earlier result, or a text with such parts in it. */
export const reference = z.union([
  z.object({ at: z.array(z.string()), value: resultPart }),
  z.object({ at: z.array(z.string()), text: z.array(z.union([z.string(), resultPart])) }),
]);
export type Reference = z.infer<typeof reference>;

const callWithReferences = z.object({
  /** Its name within the preview. */
  id: z.string(),
  tool: z.string(),
  /** Where a value is not known yet, this has a description of it, such as `‹result of call 2: id›`. */
  args: jsonObject,
  /** Only these are filled in. Any other argument is literal, whatever it looks like. */
  references: z.array(reference).optional(),
  toolDigest: z.string().optional(),
});

export const previewedCall = callWithReferences.extend({
  effect,
  /** It needs a person's approval. */
  gated: z.boolean(),
  /** It will ask even if the preview is approved, for this reason. */
  asksAgain: z.string().optional(),
  line: z.number().optional(),
  /** The task of a task list, and the capability, that makes it. */
  task: z.string().optional(),
  capability: z.string().optional(),
  /** The read that it follows from, and how the write differs from what that gave. Empty: it does not. */
  changes: z.array(changedRead).optional(),
});
export type PreviewedCall = z.infer<typeof previewedCall>;

export const incompleteness = z.object({
  reason: z.enum(["bound", "question", "timer", "stateful_read", "unsent_write", "unknown_value", "error"]),
  message: z.string(),
  /** An error that the preview met, and that the real run may not. */
  possibleError: runError.optional(),
});
export type Incompleteness = z.infer<typeof incompleteness>;

export const previewView = z.object({
  /** For a decision's preview, what `preview` takes in the answer. */
  id: z.string(),
  expiresAt: instant.optional(),
  /** For a decision, the gated calls that would follow its own. For a dry run, all writes and gated reads. */
  calls: z.array(previewedCall),
  /** The decision's own calls. */
  own: z.array(previewedCall),
  /** The other calls that were not sent, and that need no approval. References may name them. */
  others: z.array(previewedCall),
  /** The undos that would be registered. Approving a preview does not approve them. */
  undos: z.array(previewedCall),
  /** The program's end was reached, with nothing known to have been guessed on the way. */
  complete: z.boolean(),
  incomplete: incompleteness.optional(),
  /** The error that the program would meet. */
  error: runError.optional(),
  /** For a dry run: what checking the program against its tools' types found. */
  diagnostics: z.array(diagnostic).optional(),
});
export type Preview = z.infer<typeof previewView>;

export const expectedCall = callWithReferences.extend({
  /** `listed`: it is here only so that its result can be found. */
  status: z.enum(["approved", "left_out", "listed"]),
  /** The run had already asked for it, under this id. */
  isRequested: z.boolean().optional(),
});
export type ExpectedCall = z.infer<typeof expectedCall>;

/** What approving a decision's preview would approve. */
export const offer = z.object({
  id: z.string(),
  decision: z.string(),
  calls: z.array(expectedCall),
  /** How many calls the run had asked for when it was previewed. */
  callsBefore: z.number(),
});
export type Offer = z.infer<typeof offer>;
