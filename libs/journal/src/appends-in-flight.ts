// When one process both writes a run and follows it, the follower need not parse and fold what the writer just has.
import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";

export interface FoldedBatch {
  readonly previous: string | null;
  readonly hash: string;
  readonly events: readonly RunEvent[];
  /** After the batch. Its text names the hash of all before it, so no other state can follow from it. */
  readonly state: RunState;
}

const inFlight = new Map<string, FoldedBatch>();

/** Offers a batch's fold, by its exact text, for as long as it is on its way to the log. */
export async function whileAppending<Result>(
  text: string,
  folded: FoldedBatch,
  append: () => Promise<Result>,
): Promise<Result> {
  inFlight.set(text, folded);
  try {
    return await append();
  } finally {
    inFlight.delete(text);
  }
}

export function foldOfAppendInFlight(text: string): FoldedBatch | undefined {
  return inFlight.get(text);
}
