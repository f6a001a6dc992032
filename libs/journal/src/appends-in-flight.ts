// When one process both writes a run and follows it, the follower need not parse and fold what the writer just has.
import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";

export interface Folded {
  readonly previous: string | null;
  readonly hash: string;
  readonly events: readonly RunEvent[];
  /** After the batch. Its text names the hash of all before it, so no other state can follow from it. */
  readonly state: RunState;
}

const leaving = new Map<string, Folded>();

/** Offers a batch's fold, by its exact text, for as long as it is on its way to the log. */
export async function whileAppending<Result>(
  text: string,
  folded: Folded,
  append: () => Promise<Result>,
): Promise<Result> {
  leaving.set(text, folded);
  try {
    return await append();
  } finally {
    leaving.delete(text);
  }
}

export function foldOfAppendInFlight(text: string): Folded | undefined {
  return leaving.get(text);
}
