import { claimFolder, describeOwner, ensureDataFolder } from "@reprise/data-folder";
import type { ServiceContext } from "@reprise/platform/context";
import { openContext } from "@reprise/server";
import type { Cli } from "../core/cli.ts";
import { textLogger } from "./logger.ts";

/** Keeps other processes off the embedded log. It is taken from a background owner that has nothing to do. */
export async function withFolder<Result>(
  cli: Cli,
  use: (dataDir: string) => Promise<Result>,
): Promise<Result> {
  const { paths, host } = cli;
  ensureDataFolder(paths);
  if (host.env.REPRISE_NATS_URL) return use(paths.dataDir);
  const claim = await claimFolder(paths.dataDir, "leave_if_quiet");
  if (claim.kind === "taken") {
    const advice = claim.owner.isBackground ? "Try again when its runs are done." : "Stop it first.";
    throw new Error(`${describeOwner(paths.dataDir, claim.owner)} ${advice}`);
  }
  return use(paths.dataDir).finally(() => claim.lock.release());
}

/** Opens the log with no services. */
export async function withContext<Result>(
  cli: Cli,
  use: (context: ServiceContext) => Promise<Result>,
): Promise<Result> {
  const config = await cli.loadConfig();
  return withFolder(cli, async (dataDir) => {
    const { formatCommand, host } = cli;
    const context = await openContext({
      config,
      dataDir,
      formatCommand,
      env: host.env,
      logger: textLogger(cli),
    });
    return use(context).finally(() => context.close());
  });
}
