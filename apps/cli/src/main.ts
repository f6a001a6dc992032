import { readBuild } from "@reprise/data-folder";
import { UsageError } from "@reprise/util/usage-error";
import { Command, CommanderError } from "commander";
import { COMMANDS } from "./commands/index.ts";
import { Cli } from "./core/cli.ts";
import { EXIT, type ExitCode, isRefusal } from "./core/exit.ts";
import type { Host } from "./core/host.ts";
import { linesOf, red } from "./terminal/text.ts";

export async function createProgram(cli: Cli, isNamed: (command: string) => boolean): Promise<Command> {
  const program = new Command("reprise")
    .description("Runs an agent's TypeScript against MCP servers, durably, asking before anything risky.")
    .version(readBuild().version)
    .option("--config <file>", "the configuration file (default: reprise.yaml)")
    .option("--data <dir>", "the data folder (default: one for each configuration file)")
    .option("--json", "print JSON")
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => cli.host.stdout.write(text),
      writeErr: (text) => cli.note(...linesOf(text.trimEnd())),
    })
    .hook("preAction", (root) => void (cli.flags = root.opts()));
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    for (const [name, [summary, load]] of Object.entries(commands)) {
      const command = program.command(name).summary(summary).description(summary).helpGroup(`${heading}:`);
      if (isNamed(name)) (await load()).define(command, cli);
    }
  }
  return program;
}

function report(error: unknown, cli: Cli): ExitCode {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  const { name, message, stack } = error instanceof Error ? error : new Error(String(error));
  const [first = "", ...rest] = linesOf((cli.host.env.REPRISE_LOG_LEVEL === "debug" && stack) || message);
  cli.note([red("error: "), first], ...rest);
  const isUsage =
    error instanceof UsageError || name === "ConfigError" || isRefusal(error, "invalid_request");
  return isUsage ? EXIT.usage : EXIT.failed;
}

export async function main(args: readonly string[], host: Host): Promise<ExitCode> {
  const cli = new Cli(host);
  try {
    const program = await createProgram(cli, (command) => args.includes(command));
    await program.parseAsync(args, { from: "user" });
    return cli.exitCode;
  } catch (error) {
    return report(error, cli);
  } finally {
    cli.connection.close();
  }
}
