// The parts of docs/reference that follow from the code. docs.test.ts checks them, and `npm run docs` writes them.
import { METRICS } from "@reprise/platform/telemetry";
import type { Command } from "commander";
import { wholeProgram } from "../../compatibility/cli-schemas.ts";
import { currentInterfaces, type OpenApi } from "../../compatibility/interfaces.ts";
import type { Schema } from "../../compatibility/schema-breaks.ts";

const code = (text: string): string => `\`${text}\``;
const sentence = (text: string): string =>
  text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");
const inBrackets = (names: readonly string[]): string =>
  names.length > 0 ? ` (${names.map(code).join(", ")})` : "";

function commandItems(parent: Command, indent = ""): string[] {
  return parent.commands.flatMap((command) => {
    const words = command.registeredArguments.map((word) =>
      word.required ? word.name().toUpperCase() : `[${word.name().toUpperCase()}]`,
    );
    const flags = inBrackets(command.options.flatMap(({ long, hidden }) => (long && !hidden ? long : [])));
    const item = `${indent}- ${code([command.name(), ...words].join(" "))}${flags}: ${sentence(command.summary() || command.description())}`;
    return [item, ...commandItems(command, `${indent}  `)];
  });
}

function routeSections({ paths }: OpenApi): string[] {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { summary, parameters, "x-role": role }]) => {
      const query = inBrackets(parameters.filter((one) => one.in === "query").map(({ name }) => name));
      return {
        role,
        path,
        item: `- ${code(`${method.toUpperCase()} ${path}`)}${query}: ${sentence(summary)}`,
      };
    }),
  );
  const byPath = routes.toSorted((a, b) => a.path.localeCompare(b.path, "en"));
  return [...Map.groupBy(byPath, ({ role }) => role)].map(
    ([role, group]) => `### Role: ${role}\n\n${group.map(({ item }) => item).join("\n")}`,
  );
}

/** Nested as in the file. A map whose keys the user chooses has the one key `NAME`. */
function keyLines(properties: Readonly<Record<string, Schema>>, indent = ""): string[] {
  return Object.entries(properties).flatMap(([key, schema]) => {
    const entry = schema.additionalProperties;
    const inner =
      typeof entry === "object" && entry.properties
        ? { NAME: entry }
        : [schema, ...(schema.anyOf ?? [])].find((one) => one.properties)?.properties;
    if (inner) return [`${indent}${key}:`, ...keyLines(inner, `${indent}  `)];
    const value = JSON.stringify(schema.default) ?? "";
    return [
      `${indent}${key}: ${value.length > 60 ? `${value.slice(0, 50).replace(/[^,]*$/, "")}…]` : value}`.trimEnd(),
    ];
  });
}

function toolItem([name, { properties = {}, required = [] }]: [string, Schema]): string {
  const names = Object.keys(properties).map((key) => code(required.includes(key) ? key : `${key}?`));
  return `- ${code(name)} takes ${names.join(", ")}.`;
}

/** By page. */
export async function generatedParts(): Promise<Record<string, string>> {
  const { openapi, config, mcp } = await currentInterfaces();
  const tools = Object.entries(mcp).filter(([name]) => !name.endsWith("as checked"));
  const metrics = Object.entries(METRICS).map(
    ([name, { kind, labels, help }]) => `- ${code(name)}, a ${kind}${inBrackets(labels)}: ${help}`,
  );
  return {
    "docs/reference/cli.md": commandItems(await wholeProgram()).join("\n"),
    "docs/reference/http.md": routeSections(openapi).join("\n\n"),
    "docs/reference/configuration.md": ["```text", ...keyLines(config), "```"].join("\n"),
    "docs/reference/mcp.md": tools.map(toolItem).join("\n"),
    "docs/reference/metrics.md": metrics.join("\n"),
  };
}
