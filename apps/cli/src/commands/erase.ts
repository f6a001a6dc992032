import type { Erasure } from "@reprise/contracts";
import type { Command } from "commander";
import { connectToAdminister } from "../administer.ts";
import type { Cli } from "../cli.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", "its whole id, since this cannot be undone")
    .option("--expired", "erase what was learned from a run that has already expired")
    .action(async (run: string, { expired }: { expired?: true }) => {
      const client = await connectToAdminister(cli);
      const erasure = await client.request<Erasure>("DELETE", `/v1/runs/${encodeURIComponent(run)}`, {
        query: { expired: expired && "true" },
      });
      cli.print(erasure, () => [`Erased ${run}. What was learned from it is being removed.`]);
    });
}
