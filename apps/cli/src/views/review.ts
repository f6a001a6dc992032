import type { CatalogueTool, Permission } from "@reprise/contracts";
import { bold, dim, indent, type Line, linesOf, yellow } from "../terminal/text.ts";

const CHANGES: Record<Permission, string> = {
  read_hint: "now calls itself a read, and counts as a write until it is accepted",
  always_allow: 'has changed since "always allow" was given',
  read_only: 'has changed since "it only reads" was given',
  saved_rules: 'has changed since "allow calls like this" was given',
};

/** All of the definition that accepting it would cover. */
function describeTool(tool: CatalogueTool): Line[] {
  const { name, awaitingReview = [], description, inputSchema, outputSchema } = tool;
  const warning = tool.destructiveHint ? "that it is destructive" : "that it writes";
  return [
    [bold(name), " ", yellow(awaitingReview.map((one) => CHANGES[one]).join("; "))],
    ...indent([
      ...linesOf(description),
      ...(tool.declaresWrite ? [`Its server says ${warning}.`] : []),
      dim(`input: ${JSON.stringify(inputSchema)}`),
      ...(outputSchema ? [dim(`output: ${JSON.stringify(outputSchema)}`)] : []),
    ]),
  ];
}

export function describeReview(tools: readonly CatalogueTool[]): Line[] {
  return tools.filter(({ awaitingReview }) => awaitingReview).flatMap(describeTool);
}
