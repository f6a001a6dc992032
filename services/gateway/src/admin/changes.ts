import type { Streams } from "@reprise/bus";
import { type Change, controlTopics, hasRole, type Principal, principal } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { z } from "zod";

const { catalogue, capabilities, deletions } = controlTopics;
/** Executors and the learner write these, and no person. */
const OBSERVED: readonly string[] = [catalogue.topic, capabilities.topic];

const stored = z.object({ at: z.number(), event: z.looseObject({ type: z.string(), by: principal }) });

function changeOf(payload: string): Change[] {
  const parsed = stored.safeParse(JSON.parse(payload));
  if (!parsed.success) return [];
  const { type, by, hash: _ofKey, ...details } = parsed.data.event;
  return [{ at: parsed.data.at, by, type, details: details as JsonObject }];
}

/** Every event of the tenant that says who made it, oldest first. */
export async function readChanges(streams: Streams, reader: Principal, tenant: string): Promise<Change[]> {
  // The default tenant keeps the deletions of the others, which are no business of its admins.
  const hidden = hasRole(reader, "operator") ? OBSERVED : [...OBSERVED, deletions.topic];
  const topics = Object.values(controlTopics).filter(({ topic }) => !hidden.includes(topic));
  const messages = await Promise.all(topics.map(({ topic }) => streams.read({ topic, tenant })));
  const inOrder = messages.flat().sort((a, b) => a.sequence - b.sequence);
  // An erasure that was repeated is stored again.
  const payloads = new Set(inOrder.map(({ payload }) => payload));
  return [...payloads].flatMap(changeOf).sort((a, b) => a.at - b.at);
}
