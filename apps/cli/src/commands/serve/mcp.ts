import type { Config } from "@reprise/config";
import type { ServerSummary } from "@reprise/contracts";
import { readServerNotes } from "@reprise/data-folder";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { ReviewLinks } from "../../gateway/review-links.ts";

/** Another gateway, or another tenant's key, has other servers than the file's. */
const isOwnGateway = (env: NodeJS.ProcessEnv): boolean => !env.REPRISE_URL && !env.REPRISE_KEY;

function expectedServers({ mcpServers, permissions }: Config, dataDir: string): ServerSummary[] {
  const { usable, denied } = readServerNotes(dataDir);
  return Object.keys(mcpServers)
    .filter((name) => permissions[name]?.approvalMode !== "deny" && !denied.includes(name))
    .sort()
    .map((name) => usable.find((server) => server.name === name) ?? { name, about: "", tools: 0 });
}

async function serve(cli: Cli): Promise<void> {
  // The owner starts while the client shakes hands and lists the tools, which need no gateway. If it cannot
  // start, each call tries again and tells the agent why, so mending the configuration needs no restart.
  cli.connect().catch(() => {});
  const { serveStdio } = await import("@reprise/mcp");
  const config = await cli.loadConfig().catch((error: Error) => cli.warn(error.message));
  // Whoever uses a remote gateway has a way to sign in to it, and no data folder.
  await using links = cli.host.env.REPRISE_URL ? undefined : new ReviewLinks(cli.paths.dataDir);
  await serveStdio(() => cli.connection.readyClient(), {
    ...config?.mcp,
    isRemote: Boolean(cli.host.env.REPRISE_URL),
    servers: config && isOwnGateway(cli.host.env) ? expectedServers(config, cli.paths.dataDir) : undefined,
    exposesTools: Object.values(config?.mcpServers ?? {}).some(({ expose }) => expose?.length),
    formatCommand: (verb, run) => cli.formatPortableCommand(verb, run),
    signedInLink: links && (async (run) => links.linkTo(await cli.connect(), run)),
    input: cli.host.stdin,
    output: cli.host.stdout,
  });
}

export function define(command: Command, cli: Cli): void {
  command.action(() => serve(cli));
}
