import type { Environment } from "@reprise/util/config-files";
import { isJsonObject } from "@reprise/util/json";
import { z } from "zod";
import { ConfigError } from "./config-error.ts";
import {
  inputDefaults,
  isClientFile,
  isForeignKey,
  isReprise,
  workspaceOf,
  type WrittenServer,
  writtenServers,
} from "./dialects.ts";
import { type Document, partOf } from "./document.ts";
import { chat, checkRouting, models, type ModelSettings } from "./models.ts";
import { type Permissions, permissions } from "./permissions.ts";
import { isDisabled, parseServer, RESERVED_SERVER_NAMES, type ServerEntry } from "./servers.ts";
import { type Settings, settings } from "./settings.ts";
import { meantName, validate } from "./validate.ts";
import { expandVariables, type Scope } from "./variables.ts";

const SERVER_NAME_CHARS_MAX = 128;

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

function readSettings(document: Document, scope: Scope, file: string | undefined): Settings & ModelSettings {
  const known = Object.keys(topLevel.shape);
  const isOurs = (key: string): boolean =>
    !isForeignKey(key) &&
    (!isClientFile(file) ||
      known.includes(key) ||
      meantName(key, ["mcpServers", "permissions"]) !== undefined);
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

/** Says why a server cannot have this name, if it cannot. */
export function serverNameProblem(name: string): string | undefined {
  if (RESERVED_SERVER_NAMES.includes(name)) return `The name "${name}" is reserved. Give the server another.`;
  if (name.includes(":")) return "A server's name cannot hold a colon, which ends it in a tool's id.";
  const fits = name.trim() !== "" && name.length <= SERVER_NAME_CHARS_MAX && name !== "__proto__";
  return fits ? undefined : `A server needs a name of 1 to ${SERVER_NAME_CHARS_MAX} characters.`;
}

function readServers(
  document: Document,
  written: readonly WrittenServer[],
  scope: Scope,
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

function readPermissions(documents: readonly Document[], servers: readonly string[]): Permissions {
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
        : meantName(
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
  source: Document,
  { file, cwd, env, unused = [] }: ConfigSource,
  beside: readonly Document[] = [],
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
