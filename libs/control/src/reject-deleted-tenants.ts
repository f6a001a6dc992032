import { type Bus, overriding } from "@reprise/bus";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { type Deletions, deletedTenantError, isDeletedState } from "./deletions.ts";

/**
 * The log as services see it: it takes no write for a deleted tenant, and delivers none of its hand-offs. So work
 * that was under way, in whichever service, cannot bring anything back.
 */
export function rejectingDeletedTenants(bus: Bus, deletions: Deletions): Bus {
  const { streams, queues, records, dueTimes } = bus;

  /** `deletion` is the tenant's latest deletion, if it had one. */
  function ifOpen<Result>(tenant: string, write: (deletion?: string) => Promise<Result>): Promise<Result> {
    if (tenant === DEFAULT_TENANT) return write();
    return deletions.deletionOf(tenant).then((state) => {
      if (isDeletedState(state)) throw deletedTenantError(tenant);
      return write(state?.deletion);
    });
  }

  /** The log may still remember the ids of the tenant that had this name before. */
  function within<Options extends { dedupeId?: string }>(
    deletion?: string,
    options?: Options,
  ): Options | undefined {
    if (deletion === undefined || options?.dedupeId === undefined) return options;
    return { ...options, dedupeId: `${deletion}.${options.dedupeId}` };
  }

  return {
    ...bus,
    streams: overriding(streams, {
      append: (subject, payload, options) =>
        ifOpen(subject.tenant, (deletion) => streams.append(subject, payload, within(deletion, options))),
    }),
    queues: overriding(queues, {
      publish: (topic, tenant, payload, options) =>
        ifOpen(tenant, (deletion) => queues.publish(topic, tenant, payload, within(deletion, options))),
      consume: (topic, options, handle) =>
        queues.consume(topic, options, async (delivery) => {
          if (!isDeletedState(await deletions.deletionOf(delivery.tenant))) await handle(delivery);
        }),
    }),
    records: overriding(records, {
      put: (tenant, ...rest) => ifOpen(tenant, () => records.put(tenant, ...rest)),
    }),
    dueTimes: overriding(dueTimes, { set: (entry) => ifOpen(entry.tenant, () => dueTimes.set(entry)) }),
  };
}
