import type { GatewayClient } from "@reprise/client";
import type { Cli } from "../core/cli.ts";

/** Whoever can lift an approval, or destroy the record of a run, needs what approving needs. */
export function connectToAdminister(cli: Cli): Promise<GatewayClient> {
  if (cli.actsForPerson) return cli.connectWhenReady();
  throw new Error(
    "This change is for a person. Run the command at a terminal, or set REPRISE_KEY to an admin's key.",
  );
}
