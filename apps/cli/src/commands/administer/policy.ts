import type { GatewayClient } from "@reprise/client";
import {
  type Acceptance,
  type ApprovalMode,
  approvalMode,
  type CatalogueServer,
  type Effect,
  effect,
  type PolicyListing,
  type PolicyView,
  type ServerPolicy,
  type ToolListing,
  type ToolPolicy,
} from "@reprise/contracts";
import { lookUp, pathOfTool, resolveTool } from "@reprise/util/tool-names";
import { UsageError } from "@reprise/util/usage-error";
import { Argument, type Command, Option } from "commander";
import type { Cli } from "../../core/cli.ts";
import { isRefusal } from "../../core/exit.ts";
import { connectToAdminister } from "../../gateway/administer.ts";
import {
  ifMatch,
  ifVersionOption,
  replace,
  type VersionFlags,
  withVersionFlags,
} from "../../gateway/versions.ts";
import { readObject } from "../../input/data.ts";
import { confirm } from "../../input/prompt.ts";
import { count, dim, green, type Line, red, table, yellow } from "../../terminal/text.ts";
import { describeReview } from "../../views/review.ts";
import { argumentRuleLines } from "../../views/rules.ts";

const EDIT_TRIES_MAX = 5;
const VERDICTS = { allow: green("goes ahead"), ask: yellow("asks first"), deny: red("denied") };

const pathOf = (server: string): string => `/v1/policy/servers/${encodeURIComponent(server)}`;

function policySummary(policy: ServerPolicy | undefined): string {
  if (!policy) return "-";
  const rules = Object.keys(policy.tools).length;
  return rules === 0 ? policy.approvalMode : `${policy.approvalMode}, and rules for ${rules} of its tools`;
}

function overview(views: readonly PolicyView[]): Line[] {
  if (views.length === 0) return ["There are no servers."];
  const rows = views.map(({ server, file, own }) => [server, policySummary(file), policySummary(own)]);
  return table([["SERVER", "FILE", "OWN"].map(dim), ...rows]);
}

async function viewOf(client: GatewayClient, wanted: string): Promise<PolicyView> {
  const { servers } = await client.request<PolicyListing>("GET", "/v1/policy");
  const named = servers.map((view) => ({ name: view.server, view }));
  const lookup = lookUp(named, wanted, "server");
  if (lookup.kind !== "found") throw new UsageError(lookup.message);
  return lookup.found.view;
}

async function listingOf(client: GatewayClient, server: string): Promise<CatalogueServer | undefined> {
  return (await client.tools()).servers.find(({ name }) => name === server);
}

/** Shows what the policies come to for each tool, which is what a person wants to check. */
async function show(cli: Cli, client: GatewayClient, view: PolicyView): Promise<void> {
  const { tools = [], reviewVersion } = (await listingOf(client, view.server)) ?? {};
  const rows = tools.map((tool) => [
    tool.name,
    tool.effect,
    tool.conditional ? yellow("depends on its arguments") : VERDICTS[tool.verdict],
  ]);
  const outcome = rows.length === 0 ? [] : ["", ...table([["TOOL", "EFFECT", "A CALL"].map(dim), ...rows])];
  const caveat = view.file && view.own ? [dim("Where they differ, the stricter holds.")] : [];
  const accepting = cli.formatCommand("policy accept", view.server, "--reviewed", reviewVersion ?? "");
  const review = reviewVersion ? ["", ...describeReview(tools), "", `To accept these: ${accepting}`] : [];
  const awaitingReview = reviewVersion && tools.filter((tool) => tool.awaitingReview);
  cli.print({ ...view, reviewVersion, awaitingReview }, () => [
    ...overview([view]),
    ...caveat,
    ...outcome,
    ...argumentRuleLines(view),
    ...review,
  ]);
}

async function showAll(cli: Cli, client: GatewayClient): Promise<void> {
  const listing = await client.request<PolicyListing>("GET", "/v1/policy");
  const changed = (await client.tools()).servers.filter(({ reviewVersion }) => reviewVersion);
  const notes = changed.map(({ name }) =>
    yellow(`Tools of ${name} await review: ${cli.formatCommand("policy show", name)}`),
  );
  cli.print(listing, () => [...overview(listing.servers), ...notes]);
}

/** Gives the version of the definitions that a person has been shown and has said yes to. */
async function review(
  cli: Cli,
  { name, tools, reviewVersion }: CatalogueServer,
): Promise<string | undefined> {
  if (reviewVersion === undefined) return undefined;
  if (!cli.isInteractive)
    throw new UsageError(
      `Review the tools first, and give --reviewed as it says: ${cli.formatCommand("policy show", name)}`,
    );
  cli.note(...describeReview(tools));
  if (!(await confirm(cli, "Accept them as they are now?"))) throw new Error("Nothing was accepted.");
  return reviewVersion;
}

async function accept(cli: Cli, wanted: string, reviewed: string | undefined): Promise<void> {
  const client = await connectToAdminister(cli);
  const { server } = await viewOf(client, wanted);
  const listed = await listingOf(client, server);
  const reviewVersion = reviewed ?? (listed && (await review(cli, listed)));
  const { accepted } =
    reviewVersion === undefined
      ? { accepted: [] }
      : await client.request<Acceptance>("POST", `${pathOf(server)}/accept`, { body: { reviewVersion } });
  cli.print({ accepted }, () => [
    accepted.length === 0
      ? `No tool of ${server} awaits review.`
      : `Accepted ${count(accepted.length, "tool")}.`,
  ]);
}

/** A slip in the name of a tool that is to be denied would leave it allowed. */
async function toolNameOf(client: GatewayClient, id: string): Promise<string> {
  const { servers } = await client.request<ToolListing>("GET", "/v1/tools");
  const lookup = resolveTool(servers, pathOfTool(id));
  if (lookup.kind !== "found") throw new UsageError(lookup.message);
  return lookup.found.name;
}

interface SetFlags {
  readonly effect?: Effect;
  readonly when?: string;
}

/** A condition that is there already keeps its place. With no mode it is removed. */
function withRule(before: ToolPolicy | undefined, when: string, mode: ApprovalMode | undefined): ToolPolicy {
  const { rules = [] } = before ?? {};
  const index = rules.findIndex((rule) => rule.when === when);
  if (index < 0 && !mode) throw new UsageError("The tool has no rule with that condition.");
  const rule = mode ? [{ when, approvalMode: mode }] : [];
  return { ...before, rules: index < 0 ? [...rules, ...rule] : rules.toSpliced(index, 1, ...rule) };
}

async function set(cli: Cli, target: string, rule: ToolPolicy, when?: string): Promise<void> {
  const [serverName = "", tool] = pathOfTool(target);
  if (tool === undefined && rule.effect) throw new UsageError("--effect is for one tool, as SERVER:TOOL.");
  if (tool === undefined && when !== undefined)
    throw new UsageError("A rule is for one tool, as SERVER:TOOL.");
  const changed = (before: ToolPolicy | undefined): ToolPolicy =>
    when === undefined ? { ...before, ...rule } : withRule(before, when, rule.approvalMode);
  const client = await connectToAdminister(cli);
  // One rule is changed and the rest kept, so it can simply be done again on top of another admin's change.
  for (let tries = 1; ; tries++) {
    const { server, file, own, version } = await viewOf(client, serverName);
    const before: ServerPolicy = own ?? file ?? { approvalMode: "hil", tools: {} };
    const name = tool === undefined ? undefined : await toolNameOf(client, target);
    const policy =
      name === undefined
        ? { tools: own?.tools, approvalMode: rule.approvalMode }
        : { ...before, tools: { ...before.tools, [name]: changed(before.tools[name]) } };
    try {
      const body = { ...policy, version };
      return await show(cli, client, await client.request<PolicyView>("PUT", pathOf(server), { body }));
    } catch (error) {
      if (!isRefusal(error, "stale_version") || tries === EDIT_TRIES_MAX) throw error;
    }
  }
}

export function define(command: Command, cli: Cli): void {
  command
    .command("show", { isDefault: true })
    .description("show the policy over every server, or what it means for one server's tools")
    .argument("[server]")
    .action(async (server: string | undefined) => {
      const client = await cli.connectWhenReady();
      return server === undefined ? showAll(cli, client) : show(cli, client, await viewOf(client, server));
    });
  command
    .command("accept")
    .description("give a server's changed tools their permissions, as they are defined now")
    .argument("<server>")
    .option("--reviewed <version>", 'as "policy show SERVER" gave it; at a terminal you are asked instead')
    .action((server: string, flags: { reviewed?: string }) => accept(cli, server, flags.reviewed));
  command
    .command("set")
    .description("set the mode of a server or of one tool")
    .argument("<target>", "SERVER or SERVER:TOOL")
    .addArgument(new Argument("[mode]").choices(approvalMode.options))
    .addOption(new Option("--effect <effect>", "what the tool does").choices(effect.options))
    .addOption(
      new Option("--when <condition>", "only for calls that this holds for, in CEL over args").conflicts(
        "effect",
      ),
    )
    .action((target: string, mode: ApprovalMode | undefined, flags: SetFlags) => {
      if (!mode && !flags.effect) throw new UsageError("Give a mode, or --effect.");
      const rule = { ...(mode && { approvalMode: mode }), ...(flags.effect && { effect: flags.effect }) };
      return set(cli, target, rule, flags.when);
    });
  command
    .command("unset")
    .description("remove a rule on a tool's arguments")
    .argument("<tool>", "SERVER:TOOL")
    .requiredOption("--when <condition>", "the rule's condition")
    .action((tool: string, flags: { when: string }) => set(cli, tool, {}, flags.when));
  withVersionFlags(command.command("replace"))
    .description("replace the whole policy over a server")
    .argument("<server>")
    .argument("<json>", "as under permissions in the configuration, or @FILE")
    .action(async (server: string, typed: string, flags: VersionFlags) => {
      const body = await readObject(cli, typed, "The policy");
      const client = await connectToAdminister(cli);
      await show(cli, client, await replace<PolicyView>(cli, client, pathOf(server), body, flags));
    });
  command
    .command("clear")
    .description("remove the tenant's own policy over a server")
    .argument("<server>")
    .addOption(ifVersionOption())
    .action(async (server: string, flags: VersionFlags) => {
      const client = await connectToAdminister(cli);
      await show(
        cli,
        client,
        await client.request<PolicyView>("DELETE", pathOf(server), { headers: ifMatch(flags) }),
      );
    });
}
