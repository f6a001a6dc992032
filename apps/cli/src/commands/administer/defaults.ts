import type { RunDefaults } from "@reprise/contracts";
import { type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import { replace, type VersionFlags, withVersionFlags } from "../../gateway/versions.ts";
import { commaList } from "../../input/data.ts";
import { optionsOf } from "../../input/run-options.ts";

const PATH = "/v1/defaults";

function describe({ tools }: RunDefaults): string {
  if (tools === undefined) return "every tool that policy allows";
  return tools === "discovered" ? "the tools discovered for its intent" : tools.join(", ") || "no tool";
}

export function define(command: Command, cli: Cli): void {
  withVersionFlags(command)
    .option(
      "--tools <patterns>",
      'the tools that a run may call, such as "crm:*", or "discovered"',
      commaList,
    )
    .addOption(new Option("--clear", "remove the defaults").conflicts("tools"))
    .action(async ({ tools, clear, ...flags }: VersionFlags & { tools?: string[]; clear?: true }) => {
      const isChange = tools !== undefined || clear;
      const client = await (isChange ? connectToAdminister(cli) : cli.connect());
      const defaults = await (isChange
        ? replace<RunDefaults>(cli, client, PATH, optionsOf({ ...(tools && { tools }) }), flags)
        : client.request<RunDefaults>("GET", PATH));
      cli.print(defaults, () => [`Unless it says otherwise, a run may call ${describe(defaults)}.`]);
    });
}
