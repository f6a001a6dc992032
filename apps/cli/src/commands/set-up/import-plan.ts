// Decides what becomes of each server that a client has. A server leaves its client only if Reprise will serve it.
import { type Change, deniedTools, type FoundServer, type Permissions, tightenPolicy } from "@reprise/config";
import type { ServerPolicy } from "@reprise/contracts";
import { type JsonObject, sameJson } from "@reprise/util/json";

export interface ImportedServer {
  readonly server: FoundServer;
  /** `present`: the configuration already has this entry. `conflict`: it has another under this name. */
  readonly outcome: "added" | "added_disabled" | "present" | "conflict";
  /** Why it was disabled, unless its own entry says so. */
  readonly problem: string | undefined;
  /** Whether Reprise can take its place in the client. */
  readonly canSwitch: boolean;
}

export interface ImportPlan {
  readonly servers: readonly ImportedServer[];
  readonly entries: readonly Change[];
  /** Each path starts with the server's name. */
  readonly policies: readonly Change[];
  /** The servers that a client's deny or ask rules have made stricter. */
  readonly restricted: readonly string[];
}

export interface ExistingConfig {
  readonly servers: readonly FoundServer[];
  readonly permissions: Permissions;
}

const NEW_POLICY: ServerPolicy = { approvalMode: "writes", tools: {} };
const DENYING_POLICY: ServerPolicy = { approvalMode: "deny", tools: {} };

const INCIDENTAL_KEYS = new Set(["disabled", "enabled", "disabledTools", "timeoutMs", "startTimeoutMs"]);

/** Clients differ in whether they spell out what is implied or empty, in time-outs, and in the tools that they leave out. */
function normalizedEntry({ entry }: FoundServer): JsonObject {
  const { type, url, serverUrl, httpUrl, ...rest } = entry;
  const isFilled = (key: string, value: unknown): boolean =>
    key === "enabledTools" || typeof value !== "object" || Object.keys(value ?? {}).length > 0;
  const filled = Object.entries(rest).filter(
    ([key, value]) => !INCIDENTAL_KEYS.has(key) && isFilled(key, value),
  );
  return { ...Object.fromEntries(filled), url: url ?? serverUrl ?? httpUrl ?? null, isSse: type === "sse" };
}

function isSame(a: FoundServer, b: FoundServer): boolean {
  return sameJson(normalizedEntry(a), normalizedEntry(b));
}

function shadows(a: FoundServer, b: FoundServer): boolean {
  return a.client === b.client && a.precedence > b.precedence;
}

/** Only what differs is written, which keeps the comments of an existing policy. */
function policyChanges(name: string, before: ServerPolicy | undefined, after: ServerPolicy): Change[] {
  const tools = Object.entries(after.tools).filter(([tool, rule]) => !sameJson(rule, before?.tools[tool]));
  return [
    ...(after.approvalMode === before?.approvalMode
      ? []
      : [{ path: [name, "approvalMode"], value: after.approvalMode }]),
    ...tools.map(([tool, rule]) => ({ path: [name, "tools", tool], value: rule as JsonObject })),
  ];
}

function disabledToolsOf({ entry }: FoundServer): string[] {
  return Array.isArray(entry.disabledTools) ? entry.disabledTools.map(String) : [];
}

/** For the servers of one name, in the order of their files. */
function planName(name: string, namesakes: readonly FoundServer[], existing: ExistingConfig): ImportPlan {
  const present = existing.servers.findLast((server) => server.name === name);
  const chosen = present ?? namesakes.reduce((best, server) => (shadows(server, best) ? server : best));
  const copies = namesakes.filter((server) => isSame(server, chosen));
  // One entry that cannot be used would stop the whole file from loading.
  const problem = present
    ? undefined
    : (copies.find((copy) => copy.restriction)?.restriction ?? chosen.problem);
  const isDisabled = present?.isDisabled ?? (problem !== undefined || copies.some((copy) => copy.isDisabled));
  const limits = copies.map((copy) => copy.limits);
  const written = Object.hasOwn(existing.permissions, name) ? existing.permissions[name] : undefined;
  const base = written ?? (present ? undefined : NEW_POLICY);
  const deniesAll = limits.some(({ mode }) => mode === "deny");
  const policy = base ? limits.reduce(tightenPolicy, base) : deniesAll ? DENYING_POLICY : undefined;
  // With no policy every call asks already, and making one would vouch for the server's hints.
  const disabledTools = [
    ...new Set(
      [chosen, ...copies].flatMap(disabledToolsOf).concat(policy ? [] : limits.flatMap(deniedTools)),
    ),
  ];
  const hidesMore = disabledTools.some((tool) => !disabledToolsOf(chosen).includes(tool));
  const servers = namesakes.map((server): ImportedServer => {
    const added = isDisabled ? "added_disabled" : "added";
    const isCopy = copies.includes(server);
    // Taking it out of the client would start the server that it hides there.
    const hidesAnother = namesakes.some(
      (other) => shadows(server, other) && !copies.includes(other) && !other.isDisabled,
    );
    return {
      server,
      outcome: server === chosen ? added : isCopy ? "present" : "conflict",
      problem: server === chosen ? problem : server.problem,
      canSwitch: isCopy && !isDisabled && !server.isDisabled && !server.restriction && !hidesAnother,
    };
  });
  const path = present?.path ?? ["mcpServers", name];
  const entry = { ...chosen.entry, ...(isDisabled && { disabled: true }) };
  return {
    servers,
    entries: [
      ...(present ? [] : [{ path, value: entry }]),
      ...(hidesMore ? [{ path: [...path, "disabledTools"], value: disabledTools }] : []),
    ],
    policies: policy ? policyChanges(name, written, policy) : [],
    restricted: sameJson(policy, base) && !hidesMore ? [] : [name],
  };
}

export function planImport(found: readonly FoundServer[], existing: ExistingConfig): ImportPlan {
  const plans = [...Map.groupBy(found, ({ name }) => name)].map(([name, all]) =>
    planName(name, all, existing),
  );
  return {
    servers: plans
      .flatMap(({ servers }) => servers)
      .sort((a, b) => found.indexOf(a.server) - found.indexOf(b.server)),
    entries: plans.flatMap(({ entries }) => entries),
    policies: plans.flatMap(({ policies }) => policies),
    restricted: plans.flatMap(({ restricted }) => restricted),
  };
}
