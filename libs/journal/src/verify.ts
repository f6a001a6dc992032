import { RefusedError, type ReplayReport, type RunEvent } from "@reprise/contracts";
import { type Batch, decodeBatch, recomputeHash } from "./batch.ts";
import { fingerprintOf, isSealValid } from "./signer.ts";

export interface Verified extends Pick<ReplayReport, "signature" | "signedBy" | "difference"> {
  readonly events: readonly RunEvent[];
}

function decode(text: string, index: number): Batch {
  try {
    return decodeBatch(text);
  } catch (error) {
    throw new RefusedError(
      "invalid_request",
      `Batch ${index} of the journal cannot be read: ${String(error)}`,
    );
  }
}

/** Checks each batch's hash, the chain and the signature, and reports the first fault. */
export function verifyJournal(texts: readonly string[], ownPublicKey: string): Verified {
  const events: RunEvent[] = [];
  let last: Batch | undefined;
  let difference: Verified["difference"];
  for (const [number, text] of texts.entries()) {
    const batch = decode(text, number);
    const index = events.length;
    if (recomputeHash(text) !== batch.hash) {
      difference ??= { index, message: "The batch that starts here was altered: its hash does not match." };
    } else if (batch.body.previous !== (last?.hash ?? null)) {
      difference ??= {
        index,
        message: "The chain is broken here: the batch before is missing or was altered.",
      };
    }
    for (const event of batch.body.events) events.push(event);
    last = batch;
  }
  if (!last || events[0]?.type !== "run.submitted") {
    throw new RefusedError("invalid_request", "The journal does not begin with run.submitted.");
  }
  if (!events.some((event) => event.type === "run.ended")) return { events, signature: "none", difference };
  if (!last.seal || !isSealValid(last.seal, last.hash)) {
    difference ??= { index: events.length - 1, message: "The signature is missing or does not match." };
    return { events, signature: "invalid", difference };
  }
  const { publicKey } = last.seal;
  const signature = publicKey === ownPublicKey ? "own" : "foreign";
  return { events, signature, signedBy: fingerprintOf(publicKey), difference };
}
