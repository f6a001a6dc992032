import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .option("--reason <text>", "why, for the record")
    .action((run: string, { reason }: { reason?: string }) => steer(cli, run, { type: "abort", reason }));
}
