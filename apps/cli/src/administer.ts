import type { GatewayClient } from "@reprise/client";
import type { Cli } from "./cli.ts";
import { explicitKey } from "./connection.ts";

/** Whoever can lift an approval, or destroy the record of a run, needs what approving needs. */
export function connectToAdminister(cli: Cli): Promise<GatewayClient> {
  if (cli.isInteractive || explicitKey(cli.host.env) !== undefined) return cli.connectWhenReady();
  throw new Error(
    "This change is for a person. Run the command at a terminal, or set REPRISE_KEY to an admin's key.",
  );
}
