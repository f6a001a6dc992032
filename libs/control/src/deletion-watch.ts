import type { Stop, Streams, Subject } from "@reprise/bus";
import { controlTopics, DEFAULT_TENANT, deletionEvent } from "@reprise/contracts";
import { z } from "zod";

const SUBJECT: Subject = { topic: controlTopics.deletions.topic, tenant: DEFAULT_TENANT };

const envelope = z.object({ event: deletionEvent });

/**
 * Tells of each deletion from now on, twice: when it begins, and when the log holds nothing more of the tenant.
 * It follows the log and no broadcast, so that a process which was cut off still hears.
 */
export async function watchDeletions(streams: Streams, forget: (tenant: string) => void): Promise<Stop> {
  const last = await streams.last(SUBJECT);
  return streams.follow(SUBJECT, last?.sequence ?? 0, ({ payload }) => {
    const { event } = envelope.parse(JSON.parse(payload));
    if (event.type !== "tenant.remade") forget(event.tenant);
  });
}
