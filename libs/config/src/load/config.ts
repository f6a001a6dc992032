import type { Environment } from "@reprise/util/config-files";
import { isJsonObject } from "@reprise/util/json";
import { z } from "zod";
import {
  inputDefaults,
  isClientFile,
  isForeignKey,
  isReprise,
  workspaceOf,
  type WrittenServer,
  writtenServers,
} from "../clients/dialects.ts";
import { ConfigError } from "../document/config-error.ts";
import { type ConfigDocument, partOf } from "../document/document.ts";
import { closestName, validate } from "../document/validate.ts";
import { expandVariables, type VariableScope } from "../document/variables.ts";
import { isDisabled, parseServer, type ServerEntry, serverNameProblem } from "../servers/servers.ts";
import { chat, checkRouting, models, type ModelSettings } from "../settings/models.ts";
import { type Permissions, permissions } from "../settings/permissions.ts";
import { type Settings, settings } from "../settings/settings.ts";

export interface Config extends Settings, ModelSettings {
  /** The absolute path of the file that was read, if any. */
  readonly file?: string;
  /** Without the disabled ones. */
  readonly mcpServers: Readonly<Record<string, ServerEntry>>;
  readonly permissions: Permissions;
}

export interface ConfigSource {
  /** Without it, the first of `CONFIG_FILES` in `cwd`. */
  readonly file?: string | undefined;
  readonly cwd: string;
  readonly env: Environment;
  /** Top-level keys whose addresses and secrets this process does not use. Their variables may be unset. */
  readonly unused?: readonly string[] | undefined;
}

// Servers and permissions are read apart. They are listed here so that a slip in their names is recognised.
export const topLevel = settings.extend({
  mcpServers: z.never().optional(),
  permissions: z.never().optional(),
  models: models.default({}),
  chat: chat.prefault({}),
});

/** VS Code's settings have `mcp` and `chat` blocks too, which hold keys of its own. */
function ownPart(block: unknown, { shape }: z.ZodObject, file: string | undefined): unknown {
  if (!isJsonObject(block)) return block;
  const isOurs = (key: string): boolean => (isClientFile(file) ? key in shape : !isForeignKey(key));
  return Object.fromEntries(Object.entries(block).filter(([key]) => isOurs(key)));
}

function readSettings(
  document: ConfigDocument,
  scope: VariableScope,
  file: string | undefined,
): Settings & ModelSettings {
  const known = Object.keys(topLevel.shape);
  const isOurs = (key: string): boolean =>
    !isForeignKey(key) &&
    (!isClientFile(file) ||
      known.includes(key) ||
      closestName(key, ["mcpServers", "permissions"]) !== undefined);
  const entries = Object.entries(document.data as object).filter(
    ([key, value]) =>
      key !== "mcpServers" &&
      key !== "permissions" &&
      isOurs(key) &&
      !(value === null && known.includes(key)),
  );
  const given = Object.fromEntries(entries);
  const data = {
    ...given,
    mcp: ownPart(given.mcp, settings.shape.mcp.unwrap(), file),
    chat: ownPart(given.chat, chat, file),
  };
  return validate(topLevel.superRefine(checkRouting), expandVariables({ ...document, data }, scope));
}

function readServers(
  document: ConfigDocument,
  written: readonly WrittenServer[],
  scope: VariableScope,
): Config["mcpServers"] {
  const wanted = written.filter(({ entry }) => !isDisabled(entry) && !isReprise(entry));
  return Object.fromEntries(
    wanted.map(({ name, path, entry }) => {
      const problem = serverNameProblem(name);
      if (problem) throw new ConfigError(problem, document.placeOf(path));
      return [name, parseServer(partOf(document, path, entry), scope)];
    }),
  );
}

function readPermissions(documents: readonly ConfigDocument[], servers: readonly string[]): Permissions {
  const merged: Permissions = {};
  for (const document of documents) {
    const policies = validate(permissions, { ...document, data: document.data ?? {} });
    for (const [name, policy] of Object.entries(policies)) {
      if (Object.hasOwn(merged, name)) {
        throw new ConfigError(
          "The configuration file also has permissions for this server. Keep one.",
          document.placeOf([name]),
        );
      }
      // A policy may outlive its server, but a slip in the name would leave a real server without its rules.
      const meant = servers.includes(name)
        ? undefined
        : closestName(
            name,
            servers.filter((server) => !Object.hasOwn(policies, server)),
          );
      if (meant)
        throw new ConfigError(`There is no such server. Did you mean "${meant}"?`, document.placeOf([name]));
      merged[name] = policy;
    }
  }
  return merged;
}

/** `beside` are further documents that hold permissions. */
export function configOf(
  source: ConfigDocument,
  { file, cwd, env, unused = [] }: ConfigSource,
  beside: readonly ConfigDocument[] = [],
): Config {
  const data = source.data ?? {};
  if (!isJsonObject(data))
    throw new ConfigError("Expected a map with keys such as mcpServers.", source.placeOf([]));
  const document = { ...source, data };
  const scope = { env, folder: file ? workspaceOf(file, cwd, env) : cwd, inputs: inputDefaults(data) };
  const written = writtenServers(document, cwd);
  return {
    ...readSettings(document, { ...scope, isUnused: ([key]) => unused.includes(String(key)) }, file),
    ...(file !== undefined && { file }),
    mcpServers: readServers(document, written, { ...scope, isUnused: () => unused.includes("mcpServers") }),
    permissions: readPermissions(
      [partOf(document, ["permissions"], data.permissions), ...beside],
      written.map(({ name }) => name),
    ),
  };
}

/** Validates a configuration that is already data, and fills in the defaults. Throws a `ConfigError`. */
export function parseConfig(data: unknown): Config {
  return configOf({ data, placeOf: (path) => ({ path }) }, { cwd: process.cwd(), env: process.env });
}
