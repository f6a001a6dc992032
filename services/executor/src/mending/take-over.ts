// The entries that give a call the outcome of an earlier write, or that ask whether to.
import type { EarlierWrite } from "@reprise/contracts";
import { type CallState, earlierWriteId, shorten } from "@reprise/run";
import { isJsonObject, type Json } from "@reprise/util/json";
import { valueOfResult } from "@reprise/util/tool-value";
import type { NewEvent } from "../journal/journal-writer.ts";
import type { Found } from "./find-repeat.ts";

/** A mended program may ask for the result in the other form. A whole result that was not kept is rebuilt. */
function resultFor(call: CallState, { result = null, raw = false }: EarlierWrite): Json {
  if (raw === (call.raw ?? false)) return result;
  if (raw) return isJsonObject(result) ? valueOfResult(result) : result;
  const text = typeof result === "string" ? result : JSON.stringify(result);
  return { content: [{ type: "text", text }], ...(isJsonObject(result) && { structuredContent: result }) };
}

export function takeOverEvents(call: CallState, write: EarlierWrite): NewEvent[] {
  const taken = { type: "call.taken_over", call: call.id, write: earlierWriteId(write) } as const;
  if (write.status === "in_doubt")
    return [taken, { type: "call.doubted", call: call.id, reason: `It was sent by run ${write.run}.` }];
  const outcome = { kind: "value", value: resultFor(call, write) } as const;
  return [taken, { type: "call.settled", call: call.id, outcome, from: "earlier_run" }];
}

/** Why it cannot be told whether the call would repeat a write that still stands. */
export function uncertaintyOf(call: CallState, { write, likeness }: Found): string | undefined {
  const earlier = `a write of run ${write.run}`;
  if (likeness === "same_id") return `This write has a random id that ${earlier} has already used.`;
  if (likeness === "restamped")
    return `This may repeat ${earlier}. They differ only in the time or a random id. If you take its result, later writes that differ only so take theirs too.`;
  if (likeness === "similar")
    return `This may repeat ${earlier}. They differ only in values that the program made.`;
  if (write.status === "perhaps_undone") return `This repeats ${earlier}, which an undo may have taken back.`;
  if (call.stateful && write.status === "made")
    return `This repeats ${earlier}, but that run's session with the server is over, and its effect may have gone with it.`;
  return undefined;
}

/** `from` is the run to continue if the earlier result is taken, unless this run already has its writes. */
export function askEvent(
  call: CallState,
  { write, likeness }: Found,
  reason: string,
  from?: string,
): NewEvent {
  const shown = { ...write, result: write.result === undefined ? undefined : shorten(write.result) };
  return {
    type: "call.repeating",
    call: call.id,
    repeat: { write: shown, isSame: likeness === "same", reason, from },
  };
}
