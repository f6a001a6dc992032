import { existsSync } from "node:fs";
import { claimFolder, describeOwner, isLocked } from "@reprise/data-folder";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";

export function define(command: Command, cli: Cli): void {
  command.action(async () => {
    const { dataDir } = cli.paths;
    if (!existsSync(dataDir) || !isLocked(dataDir, "owner")) {
      return cli.print({ stopped: false }, () => [`Nothing serves ${dataDir}.`]);
    }
    const claim = await claimFolder(dataDir, "leave");
    if (claim.kind === "taken") {
      throw new Error(
        `${describeOwner(dataDir, claim.owner)} It was started by hand: stop it with Ctrl-C or SIGTERM.`,
      );
    }
    claim.lock.release();
    cli.print({ stopped: true }, () => ["Stopped. Unfinished runs go on when Reprise next starts."]);
  });
}
