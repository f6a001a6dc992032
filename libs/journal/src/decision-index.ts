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
  /** Decisions of earlier entries that have been answered, have expired or were withdrawn. */
  closed: z.array(z.string()).optional(),
  /** When the last of them expires. */
  expiresAt: instant,
});
type IndexedDecisions = z.infer<typeof indexedDecisions> & { readonly sequence: number };

function openOnlyIn(state: RunState, other: RunState | undefined): { ids: string[]; expiresAt: number } {
  const decisions = [...state.openDecisions.values()].filter(({ id }) => !other?.openDecisions.has(id));
  return {
    ids: decisions.map(({ id }) => id),
    expiresAt: decisions.reduce((latest, { expiresAt }) => Math.max(latest, expiresAt), 0),
  };
}

const encode = (entry: z.infer<typeof indexedDecisions>): string => JSON.stringify(entry);

/** Call it before the batch is appended: an entry without its decision is passed over, but the reverse is unlisted. */
export async function indexDecisions(
  streams: Streams,
  before: RunState | undefined,
  after: RunState,
): Promise<void> {
  const { tenant, run } = after.submission;
  const { ids, expiresAt } = openOnlyIn(after, before);
  if (ids.length > 0)
    await streams.append(decisionsSubject(tenant), encode({ format: 1, run, decisions: ids, expiresAt }));
}

/** Call it after the batch is appended. Nobody waits for it: a lost entry only leaves a long list's total too high. */
export function indexClosedDecisions(streams: Streams, before: RunState, after: RunState): void {
  const { tenant, run } = after.submission;
  const { ids, expiresAt } = openOnlyIn(before, after);
  if (ids.length === 0) return;
  const entry = encode({ format: 1, run, decisions: [], closed: ids, expiresAt });
  streams.append(decisionsSubject(tenant), entry, { mayDelayCommit: true }).catch(() => {});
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
