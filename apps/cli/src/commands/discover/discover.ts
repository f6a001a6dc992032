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

function describeAll({
  capabilities,
  example,
  spare = [],
  tools,
  suggestion,
  servers = [],
  instructions = [],
  page,
}: Discovery): Line[] {
  const unneeded = example ? spare : [];
  const lines = [
    ...servers.flatMap(({ name, about, tools }): Line[] => [
      [bold(name), "  ", dim(`${tools} tools`)],
      ...indent([about]),
      "",
    ]),
    ...instructions.flatMap(({ server, text }) => [
      bold(`The server ${server} says`),
      ...indent(linesOf(text)),
      "",
    ]),
    ...capabilities.flatMap((capability) => describe(`capability ${capability.name}`, capability)),
    ...(example
      ? [bold("A program that worked for a like intent"), ...indent(linesOf(example.code)), ""]
      : []),
    ...tools.flatMap((tool) => (unneeded.includes(tool.id) ? [] : describe(tool.id, tool))),
    ...(unneeded.length > 0 ? [dim(`Also matching: ${unneeded.join(", ")}`), ""] : []),
    ...(suggestion?.code ? [bold("Suggested program"), ...indent(linesOf(suggestion.code)), ""] : []),
    ...(page?.next === undefined
      ? []
      : [dim(`There are ${page.total} in all. For more, add --offset ${page.next}.`), ""]),
  ];
  return lines.length > 0 ? lines.slice(0, -1) : ["Nothing fits that intent."];
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<intent...>", `what you want done, a server's name, or "what is available?"`)
    .option("--limit <n>", "how many tools at most", wholeNumber(1), 5)
    .option("--offset <n>", "where a list of servers, or of a server's tools, goes on", wholeNumber(0))
    .option("--suggest", "also suggest a program")
    .action(
      async (
        words: string[],
        { limit, offset, suggest }: { limit: number; offset?: number; suggest?: boolean },
      ) => {
        const client = await cli.connectWhenReady();
        const request = { intent: words.join(" "), offset, suggest };
        const first = await client.discover({ ...request, limit });
        // The default limit is meant for a search, and a listing has a longer page.
        const isCutShort =
          first.page?.next !== undefined && command.getOptionValueSource("limit") === "default";
        const found = isCutShort ? await client.discover(request) : first;
        cli.print(found, () => describeAll(found));
        if (found.notice && !cli.flags.json) cli.note(yellow(found.notice));
      },
    );
}
