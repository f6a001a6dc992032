import type { CapabilityView } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { wholeNumber } from "../../input/data.ts";
import { describeCapability, listCapabilities } from "../../views/capability.ts";
import { defineTransfer, defineVersions, pathOf } from "./capability-versions.ts";
import { defineCheck } from "./check-capabilities.ts";

const PATH = "/v1/capabilities";
const NAME = "the capability's name";

function defineChanges(command: Command, cli: Cli): void {
  const subcommand = (name: string, description: string): Command =>
    command.command(name).description(description).argument("<name>", NAME);
  const change = async (name: string, body: object, outcome: string): Promise<void> => {
    const changed = await (await cli.connect()).request<CapabilityView>("PATCH", pathOf(name), { body });
    cli.print(changed, () => [`${name} ${outcome}.`]);
  };
  subcommand("rename", "give it another name")
    .argument("<new-name>", "letters, digits and underscores")
    .action((name: string, newName: string) => change(name, { name: newName }, `is now ${newName}`));
  subcommand("disable", "keep it, but let nothing find or call it").action((name: string) =>
    change(name, { status: "disabled" }, "is disabled"),
  );
  subcommand("enable", "make it active, accepting its tools as they are now").action((name: string) =>
    change(name, { status: "active" }, "is active"),
  );
  subcommand("cache", "reuse its results, if it only reads")
    .option("--seconds <n>", "for how long (default: 300)", wholeNumber(1))
    .option("--invalidated-by <tool...>", "other tools whose calls discard the results")
    .option("--off", "stop caching")
    .action((name: string, flags: { seconds?: number; invalidatedBy?: string[]; off?: boolean }) => {
      if (flags.off) return change(name, { cache: null }, "is not cached");
      const cache = {
        ttlMs: flags.seconds && flags.seconds * 1000,
        invalidationTriggers: flags.invalidatedBy,
      };
      return change(name, { cache }, "is cached");
    });
  subcommand("delete", "delete it with all its versions, and forget the runs that promoted it")
    .option("--only <version>", "delete only this version, which is not the current one", wholeNumber(1))
    .action(async (name: string, { only }: { only?: number }) => {
      await (await cli.connect()).request("DELETE", `${pathOf(name)}${only ? `/versions/${only}` : ""}`);
      cli.print({ name, version: only, deleted: true }, () => [
        `Deleted ${only ? `version ${only} of ` : ""}${name}.`,
      ]);
    });
}

export function define(command: Command, cli: Cli): void {
  command
    .command("list", { isDefault: true })
    .description("list the capabilities")
    .action(async () => {
      const listing = await (await cli.connect()).request<{ capabilities: CapabilityView[] }>("GET", PATH);
      const none = [
        "No capability yet. A program becomes one once it has worked a few times, or when it is saved.",
      ];
      cli.print(listing, () =>
        listing.capabilities.length > 0 ? listCapabilities(listing.capabilities) : none,
      );
    });
  command
    .command("show")
    .description("show one, with its code")
    .argument("<name>", NAME)
    .action(async (name: string) => {
      const capability = await (await cli.connect()).request<CapabilityView>("GET", pathOf(name));
      cli.print(capability, () => describeCapability(capability));
    });
  command
    .command("save")
    .description("make a capability of a completed run's program")
    .argument("<run>", "the run's id")
    .option(
      "--name <name>",
      "its name, or that of a capability to add a version to (default: made from the intent)",
    )
    .option("--intent <text>", "what it is for (default: the run's intent)")
    .action(async (run: string, { name, intent }: { name?: string; intent?: string }) => {
      const client = await cli.connect();
      const saved = await client.request<CapabilityView>("POST", PATH, { body: { run, name, intent } });
      cli.print(saved, () => describeCapability(saved));
    });
  defineCheck(command, cli);
  defineChanges(command, cli);
  defineVersions(command, cli);
  defineTransfer(command, cli);
}
