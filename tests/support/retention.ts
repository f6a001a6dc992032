import { Ledger, Signer } from "@reprise/journal";
import type { ServiceContext } from "@reprise/platform/context";
import { sweepExpired } from "../../services/executor/src/removal/retention.ts";

const DAY_MS = 86_400_000;

/** Applies retention as an executor would, so many days from now. */
export function sweepAfter(context: ServiceContext, days: number): Promise<void> {
  const ledger = new Ledger({ bus: context.bus, signer: new Signer(context.secretKey) });
  return sweepExpired({ ...context, ledger, quotas: context.config.quotas }, Date.now() + days * DAY_MS);
}
