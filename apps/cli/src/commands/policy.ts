import type { GatewayClient } from "@reprise/client";
import {
  type ApprovalMode,
  approvalMode,
  type Effect,
  effect,
  lookUp,
  pathOfTool,
  type PolicyListing,
  type PolicyView,
  resolveTool,
  type ServerPolicy,
  type ToolListing,
  type ToolPolicy,
} from "@reprise/contracts";
import { Argument, type Command, Option } from "commander";
import { connectToAdminister } from "../administer.ts";
import type { Cli } from "../cli.ts";
import { UsageError } from "../exit.ts";
import { readObject } from "../input/data.ts";
import { dim, green, type Line, red, table, yellow } from "../terminal/text.ts";

const VERDICTS = { allow: green("goes ahead"), ask: yellow("asks first"), deny: red("denied") };

const pathOf = (server: string): string => `/v1/policy/servers/${encodeURIComponent(server)}`;

function inBrief(policy: ServerPolicy | undefined): string {
  if (!policy) return "-";
  const rules = Object.keys(policy.tools).length;
  return rules === 0 ? policy.approvalMode : `${policy.approvalMode}, and rules for ${rules} of its tools`;
}

function overview(views: readonly PolicyView[]): Line[] {
  if (views.length === 0) return ["There are no servers."];
  const rows = views.map(({ server, file, own }) => [server, inBrief(file), inBrief(own)]);
  return table([["SERVER", "FILE", "OWN"].map(dim), ...rows]);
}

async function viewOf(client: GatewayClient, wanted: string): Promise<PolicyView> {
  const { servers } = await client.request<PolicyListing>("GET", "/v1/policy");
  const named = servers.map((view) => ({ name: view.server, view }));
  const lookup = lookUp(named, wanted, "server");
  if (lookup.kind !== "found") throw new UsageError(lookup.message);
  return lookup.found.view;
}

/** Shows what the policies come to for each tool, which is what a person wants to check. */
async function show(cli: Cli, client: GatewayClient, view: PolicyView): Promise<void> {
  const { servers } = await client.request<ToolListing>("GET", "/v1/tools");
  const tools = servers.find(({ name }) => name === view.server)?.tools ?? [];
  const rows = tools.map((tool) => [tool.name, tool.effect, VERDICTS[tool.verdict]]);
  const outcome = rows.length === 0 ? [] : ["", ...table([["TOOL", "EFFECT", "A CALL"].map(dim), ...rows])];
  const caveat = view.file && view.own ? [dim("Where they differ, the stricter holds.")] : [];
  cli.print(view, () => [...overview([view]), ...caveat, ...outcome]);
}

/** A slip in the name of a tool that is to be denied would leave it allowed. */
async function toolNameOf(client: GatewayClient, id: string): Promise<string> {
  const { servers } = await client.request<ToolListing>("GET", "/v1/tools");
  const lookup = resolveTool(servers, pathOfTool(id));
  if (lookup.kind !== "found") throw new UsageError(lookup.message);
  return lookup.found.name;
}

async function set(cli: Cli, target: string, rule: ToolPolicy): Promise<void> {
  const [serverName = "", tool] = pathOfTool(target);
  if (tool === undefined && rule.effect) throw new UsageError("--effect is for one tool, as SERVER:TOOL.");
  if (!rule.approvalMode && !rule.effect) throw new UsageError("Give a mode, or --effect.");
  const client = await connectToAdminister(cli);
  const { server, file, own } = await viewOf(client, serverName);
  const before: ServerPolicy = own ?? file ?? { approvalMode: "hil", tools: {} };
  const name = tool === undefined ? undefined : await toolNameOf(client, target);
  const body =
    name === undefined
      ? { tools: own?.tools, approvalMode: rule.approvalMode }
      : { ...before, tools: { ...before.tools, [name]: { ...before.tools[name], ...rule } } };
  await show(cli, client, await client.request<PolicyView>("PUT", pathOf(server), { body }));
}

export function define(command: Command, cli: Cli): void {
  command
    .command("show", { isDefault: true })
    .description("show the policy over every server, or what it means for one server's tools")
    .argument("[server]")
    .action(async (server: string | undefined) => {
      const client = await cli.connectWhenReady();
      if (server !== undefined) return show(cli, client, await viewOf(client, server));
      const listing = await client.request<PolicyListing>("GET", "/v1/policy");
      return cli.print(listing, () => overview(listing.servers));
    });
  command
    .command("set")
    .description("set the mode of a server or of one tool")
    .argument("<target>", "SERVER or SERVER:TOOL")
    .addArgument(new Argument("[mode]").choices(approvalMode.options))
    .addOption(new Option("--effect <effect>", "what the tool does").choices(effect.options))
    .action((target: string, mode: ApprovalMode | undefined, flags: { effect?: Effect }) =>
      set(cli, target, {
        ...(mode && { approvalMode: mode }),
        ...(flags.effect && { effect: flags.effect }),
      }),
    );
  command
    .command("replace")
    .description("replace the whole policy over a server")
    .argument("<server>")
    .argument("<json>", "as under permissions in the configuration, or @FILE")
    .action(async (server: string, typed: string) => {
      const body = await readObject(cli, typed, "The policy");
      const client = await connectToAdminister(cli);
      await show(cli, client, await client.request<PolicyView>("PUT", pathOf(server), { body }));
    });
  command
    .command("clear")
    .description("remove the tenant's own policy over a server")
    .argument("<server>")
    .action(async (server: string) => {
      const client = await connectToAdminister(cli);
      await show(cli, client, await client.request<PolicyView>("DELETE", pathOf(server)));
    });
}
