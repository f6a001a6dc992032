import type { ResealReport } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { EXIT } from "../exit.ts";

export function define(command: Command, cli: Cli): void {
  command
    .command("reseal")
    .description("encrypt every stored secret under the first of the gateway's REPRISE_ENCRYPTION_KEYS")
    .action(async () => {
      const report = await (await cli.connect()).request<ResealReport>("POST", "/v1/secrets/reseal");
      const { resealed, current, unreadable } = report;
      if (unreadable.length > 0) cli.exitCode = EXIT.failed;
      cli.print(report, () => [
        `Encrypted anew: ${resealed}. Already under the first key: ${current}.`,
        ...unreadable.map(({ tenant, server }) => `No key opens a secret of ${server}, in ${tenant}.`),
      ]);
    });
}
