// Each tenant's decisions in the order in which they opened, so that finding the open ones needs no walk over its runs.
import type { Streams } from "@reprise/bus";
import { instant, runId } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";
import { decisionsSubject } from "./subjects.ts";

const indexedDecisions = z.object({
  format: z.literal(1),
  run: runId,
  decisions: z.array(z.string()),
  /** When the last of them expires. */
  expiresAt: instant,
});
type IndexedDecisions = z.infer<typeof indexedDecisions> & { readonly sequence: number };

/** The entry for the decisions that are open in `after` and were not in `before`, if there are any. */
function entryFor(before: RunState | undefined, after: RunState): string | undefined {
  const opened = [...after.openDecisions.values()].filter(({ id }) => !before?.openDecisions.has(id));
  if (opened.length === 0) return undefined;
  return JSON.stringify({
    format: 1,
    run: after.submission.run,
    decisions: opened.map(({ id }) => id),
    expiresAt: opened.reduce((latest, { expiresAt }) => Math.max(latest, expiresAt), 0),
  } satisfies z.infer<typeof indexedDecisions>);
}

/** Call it before the batch is appended: an entry without its decision is passed over, but the reverse is unlisted. */
export async function indexDecisions(
  streams: Streams,
  before: RunState | undefined,
  after: RunState,
): Promise<void> {
  const entry = entryFor(before, after);
  if (entry) await streams.append(decisionsSubject(after.submission.tenant), entry);
}

export function decodeIndexedDecisions(payload: string): z.infer<typeof indexedDecisions> {
  return indexedDecisions.parse(parseJson(payload));
}

export async function readDecisionIndex(
  streams: Streams,
  tenant: string,
  range: { after: number; limit: number },
): Promise<IndexedDecisions[]> {
  const entries = await streams.read(decisionsSubject(tenant), range);
  return entries.map(({ sequence, payload }) => ({ sequence, ...decodeIndexedDecisions(payload) }));
}
