import type { Cli } from "../cli.ts";
import { operatorKeyFile } from "../folder/keys.ts";
import { mcpArguments } from "../set-up/own-entry.ts";
import { bold, cyan, dim, indent, type Line, table } from "../terminal/text.ts";

/** How to reach a gateway that has just started. The key itself is never printed. */
export function welcomeLines(cli: Cli, url: string): Line[] {
  const { configFile, dataDir } = cli.place;
  const args = mcpArguments(cli, configFile);
  const facts = [
    ["MCP", cyan(`${url}/mcp`)],
    ["Bearer key", cli.host.env.REPRISE_ADMIN_KEY ? "REPRISE_ADMIN_KEY" : operatorKeyFile(dataDir)],
    ["Configuration", configFile ?? `none, so there are no servers; ${cli.spell("init")} writes one`],
    ["Data", dataDir],
  ] as const;
  return [
    [bold("Reprise is serving at "), cyan(url)],
    ...indent(table(facts.map(([name, value]) => [dim(name), value]))),
    "",
    "To connect an MCP client on this machine, add this to its configuration:",
    `  "mcpServers": { "reprise": { "command": "node", "args": ${JSON.stringify(args)} } }`,
    "",
    dim("Ctrl-C stops it."),
  ];
}
