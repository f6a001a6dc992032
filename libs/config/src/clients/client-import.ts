// Moving servers from an MCP client's file into Reprise's, and putting Reprise in their place.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { type Environment, isUsersFile } from "@reprise/util/config-files";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { ConfigError } from "../document/config-error.ts";
import { partOf } from "../document/document.ts";
import { pinVariables, type VariableScope } from "../document/variables.ts";
import { CLIENT_ONLY_KEYS, isDisabled, parseServer, serverNameProblem } from "../servers/servers.ts";
import { limitsOf, type PolicyLimits } from "./client-rules.ts";
import { readClientSettings, type ServerRefusal } from "./client-settings.ts";
import { clientOf, isReprise, scopeOf, workspaceOf, writtenEntries, type WrittenServer } from "./dialects.ts";
import { readServerFile } from "./translate.ts";

export interface FoundServer {
  /** A name that Reprise allows, which is nearly always the client's. */
  readonly name: string;
  readonly file: string;
  readonly client: string;
  /** Of one client's servers with one name, it uses the one with the highest. */
  readonly precedence: number;
  /** Where the client's file has it. */
  readonly path: readonly string[];
  /** As it must be written in a file in the target folder. Variables stay variables. */
  readonly entry: JsonObject;
  readonly isDisabled: boolean;
  /** What the client's deny and ask rules ask of its policy. */
  readonly limits: PolicyLimits;
  /** Why the client's settings do not let it be enabled. */
  readonly restriction: string | undefined;
  /** Why Reprise cannot use it as it is. */
  readonly problem?: string;
  /** Whether the entry spells out a secret. */
  readonly holdsSecret: boolean;
}

export interface WrittenServers {
  readonly servers: readonly FoundServer[];
  /** The entries that lead to Reprise itself. */
  readonly own: readonly WrittenServer[];
}

export interface ImportScope {
  readonly cwd: string;
  readonly env: Environment;
  /** The configuration file that the entries are meant for. */
  readonly target: string;
}

function allowedName(name: string): string {
  const plain = name.replaceAll(":", "-").slice(0, 100);
  return serverNameProblem(plain) === undefined ? plain : `${plain.trim()}-server`;
}

/** Relative paths must still mean what they meant beside the client's file. */
function anchored(entry: JsonObject, folder: string): JsonObject {
  const isRelative = (path: Json | undefined): path is string =>
    typeof path === "string" && !isAbsolute(path) && !/^[~$]/.test(path);
  const words = [entry.command, entry.args].flat().filter(isRelative);
  const usesFolder = words.some(
    (word) => /(^|=)\.\.?([/\\]|$)/.test(word) || (word !== "" && existsSync(resolve(folder, word))),
  );
  return {
    ...entry,
    ...((isRelative(entry.cwd) || (entry.cwd === undefined && usesFolder)) && {
      cwd: resolve(folder, String(entry.cwd ?? ".")),
    }),
    ...(isRelative(entry.envFile) && { envFile: resolve(folder, entry.envFile) }),
  };
}

function portable(entry: unknown, scope: VariableScope, isMoving: boolean): JsonObject {
  const own = Object.entries(isJsonObject(entry) ? entry : {}).filter(([key]) => !CLIENT_ONLY_KEYS.has(key));
  const pinned = pinVariables(Object.fromEntries(own), scope, isMoving) as JsonObject;
  return isMoving ? anchored(pinned, scope.folder) : pinned;
}

const PRECEDENCE = { rejectedProject: 0, user: 1, project: 2, local: 3 };

function precedenceOf({ path }: WrittenServer, isUsers: boolean, refusal: ServerRefusal | undefined): number {
  if (refusal?.key === "disabledMcpjsonServers") return PRECEDENCE.rejectedProject;
  if (path[0] === "projects") return PRECEDENCE.local;
  return isUsers ? PRECEDENCE.user : PRECEDENCE.project;
}

function restrictionOf(
  refusal: ServerRefusal | undefined,
  { deniedPattern }: PolicyLimits,
): string | undefined {
  if (refusal) return `It is refused by ${refusal.key} in ${refusal.file}.`;
  return (
    deniedPattern &&
    `The client denies ${deniedPattern}. Deny those tools by name under permissions, then enable it.`
  );
}

/** Reads a client's file, or Reprise's own. Throws a `ConfigError` only if it, or the client's settings, cannot be read. */
export function findServers(file: string, { cwd, env, target }: ImportScope): WrittenServers {
  const document = readServerFile(file);
  const scope = scopeOf(file, document, cwd, env);
  const settings = readClientSettings(file, document, scope);
  const isMoving = scope.folder !== workspaceOf(target, cwd, env);
  const written = writtenEntries(document, cwd);
  const servers = written
    .filter(({ entry }) => !isReprise(entry))
    .map((server): FoundServer => {
      const { name, path, entry } = server;
      const refusal = settings.refusalOf(server);
      const limits = limitsOf(settings.rules, name);
      const found = {
        name: allowedName(name),
        file,
        client: clientOf(file),
        precedence: precedenceOf(server, isUsersFile(file, env), refusal),
        path,
        entry: portable(entry, scope, isMoving),
        isDisabled: isDisabled(entry) || refusal !== undefined,
        limits,
        restriction: restrictionOf(refusal, limits),
      };
      try {
        const { secrets } = parseServer(partOf(document, path, entry), scope);
        return {
          ...found,
          holdsSecret: secrets.some((secret) => JSON.stringify(found.entry).includes(secret)),
        };
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        return { ...found, holdsSecret: false, problem: error.message };
      }
    });
  return { servers, own: written.filter(({ entry }) => isReprise(entry)) };
}
