// The doctor's checks of each upstream server and its policy.
import type { Config, ServerEntry } from "@reprise/config";
import { type CatalogueServer, DEFAULT_TENANT, type Effect, unmatchedExposures } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { matchRules, type ServerState, Upstream, Vault } from "@reprise/upstream";
import { count } from "../../terminal/text.ts";
import { failed, type Finding, ok, warning } from "./finding.ts";

const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/needs a sign-in/, "Sign in, and it will be listed."],
  [/command "(npx|node)" was not found/, "Install Node.js, or give the command's full path."],
  [/command "uvx?" was not found/, "Install uv, or give the command's full path."],
  [
    /command .* was not found/,
    "Install it, or give its full path: a desktop client's PATH is shorter than a shell's.",
  ],
  [
    /startTimeoutMs|still starting/,
    "Run its command by hand to see what it waits for, or raise its startTimeoutMs.",
  ],
  [/certificate/i, "If a private authority signs its certificate, name that in NODE_EXTRA_CA_CERTS."],
  [/cannot be reached/, "Check its url, and that it is running."],
  [/HTTP 40[13]|credentials/, "Check the key in its headers or under oauth."],
  [/HTTP 40[45]/, "Check the path in its url, which often ends in /mcp or /sse."],
];

type FormatCommand = (command: string, ...operands: string[]) => string;

interface ServerStatus {
  readonly name: string;
  readonly problem?: string | undefined;
  readonly protocol?: string;
  readonly idle?: boolean | undefined;
  readonly tools: readonly { readonly name: string; readonly hint?: Effect | undefined }[];
}

/** Without the configuration, as for a remote gateway, policy is not checked. */
function findingsOf(
  { name, problem, protocol, idle, tools }: ServerStatus,
  config: Config | undefined,
): Finding[] {
  const subject = `server ${name}`;
  if (problem !== undefined) {
    const remedy = REMEDIES.find(([pattern]) => pattern.test(problem))?.[1];
    return [
      failed(
        subject,
        problem,
        remedy ?? "Check its entry. It gets only the environment variables named there.",
      ),
    ];
  }
  const note = idle ? "idle until it is called" : protocol;
  const listed = ok(subject, `${count(tools.length, "tool")}${note ? ` (${note})` : ""}`);
  if (!config) return [listed];
  const strays = unmatchedExposures(config.mcpServers[name]?.expose, tools);
  const unexposed = strays.map((stray) => warning(subject, stray, "Correct the tool's name."));
  const policy = new Map(Object.entries(config.permissions)).get(name);
  if (!policy)
    return [
      listed,
      ...unexposed,
      warning(
        subject,
        "Every call will wait for approval.",
        "Give it an entry under permissions, such as approvalMode: writes.",
      ),
    ];
  const { rules, unmatched } = matchRules(policy, tools);
  const hasReads = tools.some((tool) => (rules.get(tool.name)?.effect ?? tool.hint) === "read");
  const nags = policy.approvalMode === "writes" && tools.length > 0 && !hasReads;
  return [
    listed,
    ...unexposed,
    ...unmatched.map((stray) => warning(subject, stray, "Correct the tool's name.")),
    ...(nags
      ? [
          warning(
            subject,
            "It marks no tool as a read.",
            "Give those that only read effect: read, or say so when you approve one.",
          ),
        ]
      : []),
  ];
}

function checkReviews({ name, tools }: CatalogueServer, formatCommand: FormatCommand): Finding[] {
  const changed = tools.filter(({ awaitingReview }) => awaitingReview).map((tool) => tool.name);
  if (changed.length === 0) return [];
  return [
    warning(
      `server ${name}`,
      `Changed, and held back until a person accepts the change: ${changed.join(", ")}.`,
      `Review and accept: ${formatCommand("policy accept", name)}`,
    ),
  ];
}

export function checkCatalog(
  servers: readonly CatalogueServer[],
  config: Config | undefined,
  formatCommand: FormatCommand,
): Finding[] {
  return servers
    .filter(({ name }) => name !== "std")
    .flatMap((server) => [...findingsOf(server, config), ...checkReviews(server, formatCommand)]);
}

async function probe(context: ServiceContext, name: string, entry: ServerEntry): Promise<Finding[]> {
  const first = Promise.withResolvers<ServerState>();
  const warnings: Finding[] = [];
  const upstream = new Upstream({
    name,
    entry,
    valueBytes: context.config.limits.valueBytes,
    sessionIdleMs: entry.timeoutMs,
    vault: new Vault(context.bus.records, DEFAULT_TENANT, context),
    signInCommand: context.formatCommand?.("login", name),
    onState: first.resolve,
    warn: (message) =>
      warnings.push(warning(`server ${name}`, message, "Only the server's authors can fix this.")),
  });
  await upstream.refresh();
  await upstream.close();
  return [...findingsOf({ name, tools: [], ...(await first.promise) }, context.config), ...warnings];
}

/** Starts or connects to each server, lists its tools, and lets it go. No tool is called. */
export async function probeServers(
  context: ServiceContext,
  formatCommand: FormatCommand,
): Promise<Finding[]> {
  const servers = Object.entries(context.config.mcpServers);
  const probed = await Promise.all(servers.map(([name, entry]) => probe(context, name, entry)));
  const stored = await context.control.catalogue.latest(DEFAULT_TENANT);
  return [...probed.flat(), ...stored.flatMap((server) => checkReviews(server, formatCommand))];
}
