import type { AmendmentListing } from "@reprise/contracts";
import { type Command, Option } from "commander";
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

interface ForgetFlags {
  readonly rule?: string;
  readonly keepRules?: boolean;
}

function forgetting(tool: string, { rule, keepRules }: ForgetFlags): { query: string; outcome: string } {
  if (rule !== undefined)
    return { query: `?rule=${encodeURIComponent(rule)}`, outcome: `Rule ${rule} is forgotten.` };
  if (keepRules) return { query: "?keepRules=true", outcome: `${tool} keeps only its saved rules.` };
  return { query: "", outcome: `${tool} follows the configured policy again.` };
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
    .addOption(new Option("--keep-rules", "forget all but its rules").conflicts("rule"))
    .action(async (tool: string, flags: ForgetFlags) => {
      const { query, outcome } = forgetting(tool, flags);
      await (await cli.connect()).request("DELETE", `${PATH}/${encodeURIComponent(tool)}${query}`);
      cli.print({ tool, rule: flags.rule, forgotten: true }, () => [outcome]);
    });
}
