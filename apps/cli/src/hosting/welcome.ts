import { GatewayClient } from "@reprise/client";
import { dashboardUrl } from "@reprise/contracts";
import { operatorKeyFile, operatorKeyOf } from "@reprise/data-folder";
import type { Cli } from "../core/cli.ts";
import { signInLink } from "../gateway/sign-in-link.ts";
import { bold, cyan, dim, indent, type Line, table } from "../terminal/text.ts";
import { mcpArguments } from "./mcp-arguments.ts";

/** Output that is no terminal may be collected as a log, where a link that signs in must not end up. */
async function dashboardLine(cli: Cli, url: string): Promise<Line> {
  if (cli.host.stdout.isTTY && !cli.flags.json) {
    const key = operatorKeyOf(cli.paths.dataDir, cli.host.env);
    const link = await signInLink(new GatewayClient({ url, key }));
    return [cyan(link.url), dim(" (signs you in once)")];
  }
  return [
    cyan(dashboardUrl(url)),
    dim(` (${cli.formatCommand("dashboard")} gives a link that signs you in)`),
  ];
}

/** How to reach a gateway that has just started. The key itself is never printed. */
export async function welcomeLines(cli: Cli, url: string): Promise<Line[]> {
  const { configFile, dataDir } = cli.paths;
  const args = mcpArguments(cli, configFile);
  const facts = [
    ["Dashboard", await dashboardLine(cli, url)],
    ["MCP", cyan(`${url}/mcp`)],
    ["Bearer key", cli.host.env.REPRISE_ADMIN_KEY ? "REPRISE_ADMIN_KEY" : operatorKeyFile(dataDir)],
    ["Configuration", configFile ?? `none, so there are no servers; ${cli.formatCommand("init")} writes one`],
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
