import type { ServerListing, ServerView } from "@reprise/contracts";
import { isJsonObject, type JsonObject } from "@reprise/util/json";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import {
  ifMatch,
  ifVersionOption,
  replace,
  type VersionFlags,
  withVersionFlags,
} from "../../gateway/versions.ts";
import { readObject } from "../../input/data.ts";
import { dim, green, type Line, red, table, yellow } from "../../terminal/text.ts";

const PATH = "/v1/servers";
const COLORS = { up: green, down: red, starting: yellow, idle: dim };

interface EntryFlags extends VersionFlags {
  readonly header?: readonly string[];
  readonly entry?: string;
}

function describe(servers: readonly ServerView[]): Line[] {
  if (servers.length === 0) return ["There are no servers."];
  const rows = servers.map(({ name, status, tools, address, definedIn }) => [
    name,
    COLORS[status](status),
    String(tools),
    address,
    definedIn,
  ]);
  const problems = servers.flatMap(({ name, problem }) => (problem ? [`${name}: ${problem}`] : []));
  return [...table([["NAME", "STATUS", "TOOLS", "ADDRESS", "FROM"].map(dim), ...rows]), ...problems];
}

function headerOf(typed: string): [string, string] {
  const [, name, value] = /^([^:]+):(.+)$/s.exec(typed) ?? [];
  // What was typed is not quoted, since it may be a secret.
  if (!name || !value) throw new UsageError('Write a header as "Name: value".');
  return [name.trim(), value.trim()];
}

async function entryOf(cli: Cli, url: string | undefined, flags: EntryFlags): Promise<JsonObject> {
  const entry = flags.entry === undefined ? {} : await readObject(cli, flags.entry, "--entry");
  const typed = flags.header && Object.fromEntries(flags.header.map(headerOf));
  return {
    ...entry,
    ...(url !== undefined && { url }),
    ...(typed && { headers: { ...(isJsonObject(entry.headers) && entry.headers), ...typed } }),
  };
}

function withEntryFlags(command: Command): Command {
  return command
    .argument("<name>", "as programs will call it")
    .argument("[url]", "its MCP endpoint")
    .option("--header <line>", '"Name: value"; may be repeated', (line, all: string[] = []) => [...all, line])
    .option("--entry <json>", "the entry as in mcpServers; @FILE or @- keeps secrets off the command line");
}

export function define(command: Command, cli: Cli): void {
  command
    .command("list", { isDefault: true })
    .description("list the servers and their health")
    .action(async () => {
      const listing = await (await cli.connectWhenReady()).request<ServerListing>("GET", PATH);
      cli.print(listing, () => describe(listing.servers));
    });
  withEntryFlags(withVersionFlags(command.command("set")))
    .description("register an HTTP server, or replace its whole entry")
    .action(async (name: string, url: string | undefined, flags: EntryFlags) => {
      if (url === undefined && flags.entry === undefined) throw new UsageError("Give a URL, or --entry.");
      const body = await entryOf(cli, url, flags);
      const client = await connectToAdminister(cli);
      const server = await replace<ServerView>(
        cli,
        client,
        `${PATH}/${encodeURIComponent(name)}`,
        body,
        flags,
      );
      cli.print(server, () => describe([server]));
    });
  withEntryFlags(command.command("change"))
    .description("change a part of a server's entry, such as its token, and keep the rest")
    .addOption(ifVersionOption())
    .action(async (name: string, url: string | undefined, flags: EntryFlags) => {
      const body = await entryOf(cli, url, flags);
      if (Object.keys(body).length === 0) throw new UsageError("Give a URL, --header or --entry.");
      const client = await connectToAdminister(cli);
      const path = `${PATH}/${encodeURIComponent(name)}`;
      const server = await client.request<ServerView>("PATCH", path, { body, headers: ifMatch(flags) });
      cli.print(server, () => describe([server]));
    });
  command
    .command("remove")
    .description("remove a registered server, with its secrets and policy")
    .argument("<name>")
    .addOption(ifVersionOption())
    .action(async (name: string, flags: VersionFlags) => {
      const client = await connectToAdminister(cli);
      await client.request("DELETE", `${PATH}/${encodeURIComponent(name)}`, { headers: ifMatch(flags) });
      cli.print({ server: name, removed: true }, () => [`Removed ${name}, with its secrets and policy.`]);
    });
}
