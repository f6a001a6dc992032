import type { Stop } from "@reprise/bus";
import type { ServiceContext } from "./context.ts";

const RUN_ERASED = "run.erased";

/** Something of this tenant's is gone from the log, so nothing that was made from it may stay in memory. */
export interface ErasureNotice {
  readonly tenant: string;
  /** The whole tenant, and not one run. */
  readonly isDeleted: boolean;
}

export function announceErasure({ bus }: Pick<ServiceContext, "bus">, tenant: string): void {
  bus.signals.broadcast(RUN_ERASED, tenant, "");
}

export async function onErasure(
  { bus, deletions }: ServiceContext,
  forget: (forgetting: ErasureNotice) => void,
): Promise<Stop> {
  const stops = await Promise.all([
    bus.signals.listen(RUN_ERASED, (tenant) => forget({ tenant, isDeleted: false })),
    deletions.onForget((tenant) => forget({ tenant, isDeleted: true })),
  ]);
  return async () => void (await Promise.all(stops.map((stop) => stop())));
}
