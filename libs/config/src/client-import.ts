// Moving servers from an MCP client's file into Reprise's, and putting Reprise in their place.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { isJsonObject, type Json, type JsonObject } from "@reprise/contracts";
import type { Environment } from "@reprise/layout";
import { ConfigError } from "./config-error.ts";
import { serverNameProblem } from "./config.ts";
import { inputDefaults, isReprise, workspaceOf, type WrittenServer, writtenServers } from "./dialects.ts";
import { partOf, readDocument } from "./document.ts";
import { CLIENT_ONLY_KEYS, isDisabled, parseServer } from "./servers.ts";
import { pinVariables, type Scope } from "./variables.ts";

export interface FoundServer {
  /** A name that Reprise allows, which is nearly always the client's. */
  readonly name: string;
  /** Where the client's file has it. */
  readonly path: readonly string[];
  /** As it must be written in a file in the target folder. Variables stay variables. */
  readonly entry: JsonObject;
  readonly isDisabled: boolean;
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

function portable(entry: unknown, scope: Scope, isMoving: boolean): JsonObject {
  const own = Object.entries(isJsonObject(entry) ? entry : {}).filter(([key]) => !CLIENT_ONLY_KEYS.has(key));
  const pinned = pinVariables(Object.fromEntries(own), scope, isMoving) as JsonObject;
  return isMoving ? anchored(pinned, scope.folder) : pinned;
}

/** Reads a client's file, or Reprise's own. Throws a `ConfigError` only if the file as a whole cannot be read. */
export function findServers(file: string, { cwd, env, target }: ImportScope): WrittenServers {
  const document = readDocument(file);
  const scope = { env, folder: workspaceOf(file, cwd, env), inputs: inputDefaults(document.data) };
  const isMoving = scope.folder !== workspaceOf(target, cwd, env);
  const written = writtenServers(document, cwd);
  const servers = written
    .filter(({ entry }) => !isReprise(entry))
    .map(({ name, path, entry }): FoundServer => {
      const found = {
        name: allowedName(name),
        path,
        entry: portable(entry, scope, isMoving),
        isDisabled: isDisabled(entry),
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
