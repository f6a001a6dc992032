import type { ServiceContext } from "@reprise/platform/context";
import type { Cli } from "../cli.ts";
import { ensureDataFolder } from "../folder/place.ts";
import { claimFolder, describeOwner } from "../owner/claim.ts";
import { openContext } from "./context.ts";

/** Keeps other processes off the embedded log. It is taken from a background owner that has nothing to do. */
export async function withFolder<Result>(
  cli: Cli,
  use: (dataDir: string) => Promise<Result>,
): Promise<Result> {
  const { place, host } = cli;
  ensureDataFolder(place);
  if (host.env.REPRISE_NATS_URL) return use(place.dataDir);
  const claim = await claimFolder(place.dataDir, "leave_if_quiet");
  if (claim.kind === "taken") {
    const remedy = claim.owner.isBackground ? "Try again when its runs are done." : "Stop it first.";
    throw new Error(`${describeOwner(place.dataDir, claim.owner)} ${remedy}`);
  }
  return use(place.dataDir).finally(() => claim.lock.release());
}

/** Opens the log with no services. */
export async function withContext<Result>(
  cli: Cli,
  use: (context: ServiceContext) => Promise<Result>,
): Promise<Result> {
  const config = await cli.loadConfig();
  return withFolder(cli, async (dataDir) => {
    const formatCommand = (verb: string, operand: string): string => cli.formatCommand(verb, operand);
    const context = await openContext({
      config,
      dataDir,
      formatCommand,
      env: cli.host.env,
      logLevel: "warn",
    });
    return use(context).finally(() => context.close());
  });
}
