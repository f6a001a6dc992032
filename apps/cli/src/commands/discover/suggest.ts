import type { Suggestion } from "@reprise/contracts";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { bold, dim, indent, type Line, linesOf, percent } from "../../terminal/text.ts";

function describe({ code, confidence, rationale, alternatives }: Suggestion): Line[] {
  if (code === "") return [rationale];
  const others = alternatives.map(({ tasks, confidence: theirs }) => [
    tasks.map(({ tool }) => tool).join(", "),
    dim(` (${percent(theirs)})`),
  ]);
  return [
    ...linesOf(code),
    [bold(`Confidence ${percent(confidence)}. `), rationale],
    ...(others.length > 0 ? ["", bold("Alternatives"), ...indent(others)] : []),
  ];
}

export function define(command: Command, cli: Cli): void {
  command.argument("<intent...>", "what the workflow should do").action(async (words: string[]) => {
    const client = await cli.connectWhenReady();
    const body = { intent: words.join(" ") };
    const suggestion = await client.request<Suggestion>("POST", "/v1/suggest", { body });
    cli.print(suggestion, () => describe(suggestion));
  });
}
