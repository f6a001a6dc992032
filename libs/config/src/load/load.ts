// From the files on disk to a configuration.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ServerPolicy } from "@reprise/contracts";
import { CONFIG_FILES, PERMISSIONS_FILES } from "@reprise/util/config-files";
import { isJsonObject } from "@reprise/util/json";
import { type ClientRule, deniedTools, limitsOf, tightenPolicy } from "../clients/client-rules.ts";
import { readClientSettings } from "../clients/client-settings.ts";
import { scopeOf, writtenServers } from "../clients/dialects.ts";
import { readServerFile } from "../clients/translate.ts";
import { type ConfigDocument, partOf, readDocument, valueAt } from "../document/document.ts";
import { type Config, configOf, type ConfigSource, parseConfig } from "./config.ts";

function permissionsBeside(file: string): ConfigDocument[] {
  const files = PERMISSIONS_FILES.map((name) => join(dirname(file), name)).filter((path) => existsSync(path));
  return files.map(readDocument).map((document) => {
    const { data } = document;
    const isWrapped =
      isJsonObject(data) &&
      Object.keys(data).join() === "permissions" &&
      !Object(data.permissions).approvalMode;
    return isWrapped ? partOf(document, ["permissions"], data.permissions) : document;
  });
}

/** Where a server's policy is written, or would be: in the configuration file or in the one beside it. */
export function placeOfPolicy(file: string, server: string): { file: string; path: string[] } {
  const beside = permissionsBeside(file).find(({ data }) => valueAt(data, [server]) !== undefined);
  const place = beside?.placeOf([server]);
  return { file: place?.file ?? file, path: place?.path?.map(String) ?? ["permissions", server] };
}

function underRules(config: Config, rules: readonly ClientRule[]): Config {
  const servers = new Map(Object.entries(config.mcpServers));
  const policies = new Map<string, ServerPolicy>(Object.entries(config.permissions));
  for (const [name, entry] of servers) {
    const limits = limitsOf(rules, name);
    const policy = policies.get(name);
    if (limits.mode === "deny" || limits.deniedPattern)
      policies.set(name, { approvalMode: "deny", tools: {} });
    else if (policy) policies.set(name, tightenPolicy(policy, limits));
    // With no policy every call asks already, and making one would vouch for the server's hints.
    else servers.set(name, { ...entry, disabledTools: [...entry.disabledTools, ...deniedTools(limits)] });
  }
  return { ...config, mcpServers: Object.fromEntries(servers), permissions: Object.fromEntries(policies) };
}

/** With no file there are no servers. A client's own file is read with what the user has refused there. Throws a `ConfigError`. */
export function loadConfig(source: ConfigSource): Config {
  const { cwd, env } = source;
  const named = source.file ?? CONFIG_FILES.find((name) => existsSync(resolve(cwd, name)));
  if (named === undefined) return parseConfig({});
  const file = resolve(cwd, named);
  const document = readServerFile(file);
  const client = readClientSettings(file, document, scopeOf(file, document, cwd, env));
  // Before the entries are checked, so that a refused server's unset variable stops nothing.
  for (const server of writtenServers(document, cwd)) {
    if (client.refusalOf(server)) Object.assign(Object(server.entry), { disabled: true });
  }
  return underRules(configOf(document, { ...source, file }, permissionsBeside(file)), client.rules);
}
