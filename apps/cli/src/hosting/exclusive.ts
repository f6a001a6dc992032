import type { ServiceContext } from "@reprise/service";
import type { Cli } from "../cli.ts";
import { ensureDataFolder } from "../folder/place.ts";
import { claimFolder, describeOwner } from "../owner/claim.ts";
import { openContext } from "./context.ts";

/** Opens the log with no services. The embedded one is taken from a background owner that has nothing to do. */
export async function withContext<Result>(
  cli: Cli,
  use: (context: ServiceContext) => Promise<Result>,
): Promise<Result> {
  const { place, host } = cli;
  const config = await cli.loadConfig();
  ensureDataFolder(place);
  await using held = new AsyncDisposableStack();
  if (!host.env.REPRISE_NATS_URL) {
    const claim = await claimFolder(place.dataDir, "leave_if_quiet");
    if (claim.kind === "taken") {
      const remedy = claim.owner.isBackground ? "Try again when its runs are done." : "Stop it first.";
      throw new Error(`${describeOwner(place.dataDir, claim.owner)} ${remedy}`);
    }
    held.defer(() => claim.lock.release());
  }
  const context = await openContext({ config, dataDir: place.dataDir, env: host.env, logLevel: "warn" });
  held.defer(() => context.close());
  return await use(context);
}
