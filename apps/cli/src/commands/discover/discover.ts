import type { DiscoveredTool, Discovery } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { wholeNumber } from "../../input/data.ts";
import { bold, cyan, dim, indent, type Line, linesOf, yellow } from "../../terminal/text.ts";

type Found = { score: number; signature: string } & Partial<DiscoveredTool>;

function describe(title: string, { score, signature, reasons = [], related, warnings = [] }: Found): Line[] {
  return [
    [bold(title), "  ", cyan(score.toFixed(2))],
    ...indent([
      ...linesOf(signature),
      ...(reasons.length > 0 ? [dim(`Why: ${reasons.join("; ")}`)] : []),
      ...(related ? [dim(`Often with: ${related.join(", ")}`)] : []),
      ...warnings.map(yellow),
    ]),
    "",
  ];
}

function describeAll({ capabilities, tools, suggestion }: Discovery): Line[] {
  const lines = [
    ...capabilities.flatMap((capability) => describe(`capability ${capability.name}`, capability)),
    ...tools.flatMap((tool) => describe(tool.id, tool)),
    ...(suggestion?.code ? [bold("Suggested program"), ...indent(linesOf(suggestion.code)), ""] : []),
  ];
  return lines.length > 0 ? lines.slice(0, -1) : ["Nothing fits that intent."];
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<intent...>", "what you want done, in your own words")
    .option("--limit <n>", "how many tools at most", wholeNumber(1), 5)
    .option("--suggest", "also suggest a program")
    .action(async (words: string[], { limit, suggest }: { limit: number; suggest?: boolean }) => {
      const client = await cli.connectWhenReady();
      const found = await client.discover({ intent: words.join(" "), limit, suggest });
      cli.print(found, () => describeAll(found));
      if (found.notice && !cli.flags.json) cli.note(yellow(found.notice));
    });
}
