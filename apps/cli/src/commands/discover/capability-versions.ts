import { Readable } from "node:stream";
import type {
  CapabilityChange,
  CapabilityFile,
  CapabilityImport,
  CapabilityView,
  VersionComparison,
} from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { wholeNumber } from "../../input/data.ts";
import { readInput, saveStream } from "../../input/files.ts";
import { comparisonLines, importLines, listVersions } from "../../views/capability-versions.ts";

const FILE_PATH = "/v1/capability-file";

export const pathOf = (name: string): string => `/v1/capabilities/${encodeURIComponent(name)}`;

export function defineVersions(command: Command, cli: Cli): void {
  const subcommand = (name: string, description: string): Command =>
    command.command(name).description(description).argument("<name>", "the capability's name");
  const change = async (name: string, body: CapabilityChange): Promise<void> => {
    const changed = await (await cli.connect()).request<CapabilityView>("PATCH", pathOf(name), { body });
    const notes = [changed.pinned && "pinned", changed.status !== "active" && changed.status].filter(Boolean);
    const state = notes.length > 0 ? `, and is ${notes.join(" and ")}` : "";
    cli.print(changed, () => [`${changed.name} is at version ${changed.version}${state}.`]);
  };
  subcommand("versions", "list its versions, each with its own figures").action(async (name: string) => {
    const client = await cli.connect();
    const listing = await client.request<{ versions: CapabilityView[] }>("GET", `${pathOf(name)}/versions`);
    cli.print(listing, () => listVersions(listing.versions));
  });
  subcommand("compare", "show how two of its versions differ")
    .argument("[from]", "a version (default: the current one, or the one before it)", wholeNumber(1))
    .argument("[to]", "another (default: the latest)", wholeNumber(1))
    .action(async (name: string, from?: number, to?: number) => {
      const client = await cli.connect();
      const options = { query: { from, to } };
      const comparison = await client.request<VersionComparison>(
        "GET",
        `${pathOf(name)}/comparison`,
        options,
      );
      cli.print(comparison, () => comparisonLines(comparison));
    });
  subcommand("use", "make a version the current one")
    .argument("<version>", "its number", wholeNumber(1))
    .action((name: string, version: number) => change(name, { version }));
  subcommand("rollback", "go back to the latest earlier version that has been current").action(
    (name: string) => change(name, { version: "previous" }),
  );
  subcommand("pin", "keep a version current until a person chooses another")
    .argument("[version]", "its number (default: the current one)", wholeNumber(1))
    .action((name: string, version?: number) => change(name, { version, pinned: true }));
  subcommand("unpin", "let new versions become current again").action((name: string) =>
    change(name, { pinned: false }),
  );
}

export function defineTransfer(command: Command, cli: Cli): void {
  command
    .command("export")
    .description("write capabilities, with those that they call, as a file for another installation")
    .argument("[names...]", "their names (default: all that are not disabled)")
    .option(
      "--all-versions",
      "also the versions that are not current and, without names, disabled capabilities",
    )
    .option("-o, --output <file>", "where to write (default: standard output)")
    .action(
      async (names: string[], { allVersions, output = "-" }: { allVersions?: boolean; output?: string }) => {
        const query = {
          names: names.length > 0 ? names.join(",") : undefined,
          versions: allVersions ? "all" : undefined,
        };
        const { file } = await (await cli.connect()).request<CapabilityFile>("GET", FILE_PATH, { query });
        if (output === "-") return void cli.host.stdout.write(file);
        await saveStream(Readable.from([file]), cli.path(output));
        cli.print({ file: cli.path(output) }, () => [
          `Wrote ${output}. Read its intents and defaults before you share it.`,
        ]);
      },
    );
  command
    .command("import")
    .description("add all the capabilities in a file, or none, without running any")
    .argument("<file>", "as export writes it, or - for standard input")
    .action(async (path: string) => {
      const body = { file: await readInput(cli, path) };
      const report = await (await cli.connect()).request<CapabilityImport>("POST", FILE_PATH, { body });
      cli.print(report, () => importLines(report));
    });
}
