import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { objectsOf, readObject, readValue } from "../input/data.ts";
import { RUN_ARGUMENT } from "../runs/find.ts";
import { steer } from "../runs/steer.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .option("--context <json|@file>", "merge this into the context")
    .option("--messages <json|@file>", "append these, or replace those with the same id")
    .action(async (run: string, { context, messages }: { context?: string; messages?: string }) => {
      if (!context && !messages) throw new UsageError("Give --context, --messages or both.");
      await steer(cli, run, {
        type: "update_state",
        ...(context && { context: await readObject(cli, context, "--context") }),
        ...(messages && { messages: objectsOf(await readValue(cli, messages, "--messages"), "--messages") }),
      });
    });
}
