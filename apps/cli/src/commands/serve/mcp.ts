import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";

async function serve(cli: Cli): Promise<void> {
  // The owner starts while the client shakes hands and lists the tools, which need no gateway. If it cannot
  // start, each call tries again and tells the agent why, so mending the configuration needs no restart.
  cli.connect().catch(() => {});
  const { serveStdio } = await import("@reprise/mcp");
  const config = await cli.loadConfig().catch((error: Error) => cli.warn(error.message));
  await serveStdio(() => cli.connection.readyClient(), {
    ...config?.mcp,
    formatCommand: (verb, run) => cli.formatPortableCommand(verb, run),
    input: cli.host.stdin,
    output: cli.host.stdout,
  });
}

export function define(command: Command, cli: Cli): void {
  command.action(() => serve(cli));
}
