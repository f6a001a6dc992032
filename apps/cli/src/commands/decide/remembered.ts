import type { AmendmentListing } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { table, yellow } from "../../terminal/text.ts";

const PATH = "/v1/policy/amendments";
const MEANINGS = { always_allow: "always allowed", read_only: "only reads" };
const LAPSED = "not in force for the tool as it is now";

export function define(command: Command, cli: Cli): void {
  command
    .command("list", { isDefault: true })
    .description("list the tools that approvers have vouched for")
    .action(async () => {
      const listing = await (await cli.connect()).request<AmendmentListing>("GET", PATH);
      const rows = listing.amendments.map(({ tool, amendment, lapsed }) => [
        tool,
        MEANINGS[amendment],
        lapsed ? yellow(LAPSED) : "",
      ]);
      cli.print(listing, () => (rows.length === 0 ? ["Nothing is remembered."] : table(rows)));
    });
  command
    .command("forget")
    .description("put a tool back under the configured policy")
    .argument("<tool>", "such as filesystem:write_file")
    .action(async (tool: string) => {
      await (await cli.connect()).request("DELETE", `${PATH}/${encodeURIComponent(tool)}`);
      cli.print({ tool, forgotten: true }, () => [`${tool} follows the configured policy again.`]);
    });
}
