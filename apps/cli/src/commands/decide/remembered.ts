import type { AmendmentListing } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { cyan, type Line, table, yellow } from "../../terminal/text.ts";

const PATH = "/v1/policy/amendments";
const MEANINGS = { always_allow: "always allowed", read_only: "only reads" };
const LAPSED = "not in force for the tool as it is now";

function ruleLines({ id, tool, when, expiresAt, lapsed }: AmendmentListing["rules"][number]): Line[] {
  const term = expiresAt === undefined ? "for good" : `until ${new Date(expiresAt).toLocaleTimeString()}`;
  return [
    [`${tool}  rule ${id}, ${term}`, lapsed ? yellow(`  ${LAPSED}`) : ""],
    ["  allowed when ", cyan(when)],
  ];
}

export function define(command: Command, cli: Cli): void {
  command
    .command("list", { isDefault: true })
    .description("list the tools and rules that approvers have vouched for")
    .action(async () => {
      const listing = await (await cli.connect()).request<AmendmentListing>("GET", PATH);
      const rows = listing.amendments.map(({ tool, amendment, lapsed }) => [
        tool,
        MEANINGS[amendment],
        lapsed ? yellow(LAPSED) : "",
      ]);
      const lines = [...table(rows), ...listing.rules.flatMap(ruleLines)];
      cli.print(listing, () => (lines.length === 0 ? ["Nothing is remembered."] : lines));
    });
  command
    .command("forget")
    .description("put a tool back under the configured policy")
    .argument("<tool>", "such as filesystem:write_file")
    .option("--rule <id>", "forget only this rule")
    .action(async (tool: string, { rule }: { rule?: string }) => {
      const query = rule === undefined ? "" : `?rule=${encodeURIComponent(rule)}`;
      await (await cli.connect()).request("DELETE", `${PATH}/${encodeURIComponent(tool)}${query}`);
      cli.print({ tool, rule, forgotten: true }, () => [
        rule === undefined ? `${tool} follows the configured policy again.` : `Rule ${rule} is forgotten.`,
      ]);
    });
}
