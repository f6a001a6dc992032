import { serveStdio } from "@reprise/mcp";
import type { Command } from "commander";
import type { Cli } from "../cli.ts";

export function define(command: Command, cli: Cli): void {
  command.action(async () => {
    // The owner starts while the client shakes hands and lists the tools, which need no gateway. If it cannot
    // start, each call tries again and tells the agent why, so mending the configuration needs no restart.
    cli.connect().catch((error: Error) => cli.warn(error.message));
    await serveStdio(() => cli.connection.readyClient());
  });
}
