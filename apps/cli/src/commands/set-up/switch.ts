// Puts Reprise in the place of a client's servers.
import { existsSync } from "node:fs";
import {
  type Change,
  clientOf,
  ConfigError,
  findServers,
  type ImportScope,
  projectKey,
  projectOf,
  type WrittenServers,
} from "@reprise/config";
import { homeOf } from "@reprise/util/config-files";
import type { JsonObject } from "@reprise/util/json";
import type { Cli } from "../../core/cli.ts";
import { clientFiles } from "./clients.ts";
import type { ImportedServer } from "./import-plan.ts";
import { machineEntry, sharedEntry } from "./own-entry.ts";
import { switchFile } from "./switch-record.ts";

export interface SwitchedClient {
  readonly file: string;
  readonly backup: string;
}

export interface DirectServers {
  readonly file: string;
  readonly names: readonly string[];
}

export function knownClients({ cwd, env }: ImportScope): ReadonlyMap<string, readonly string[]> {
  return clientFiles({ cwd, env, home: homeOf(env), platform: process.platform });
}

/** Gives nothing if the file already starts Reprise with this configuration. */
function placeForReprise(
  { servers, own }: WrittenServers,
  moved: readonly ImportedServer[],
  configNames: readonly unknown[],
): string[] | undefined {
  const isThere = own.some(({ entry }) =>
    configNames.some((name) => JSON.stringify(entry).includes(JSON.stringify(name))),
  );
  if (isThere) return undefined;
  const staying = [...own, ...servers.filter((server) => !moved.some((one) => one.server === server))];
  let name = "reprise";
  for (let copy = 2; staying.some((other) => other.name === name); copy += 1) name = `reprise-${copy}`;
  return [...(moved[0]?.server.path.slice(0, -1) ?? []), name];
}

/** Claude Code prefers a person's own entry for a project to the shared one. Gives nothing for any other client. */
function overrideLocally(
  cli: Cli,
  file: string,
  name: string,
  scope: ImportScope,
): SwitchedClient | undefined {
  const usersFile = knownClients(scope).get("claude-code")?.at(-1);
  const project = projectOf(file, scope.env);
  if (clientOf(file) !== "claude-code" || !project || !usersFile || !existsSync(usersFile)) return undefined;
  const path = ["projects", projectKey(project), "mcpServers", name];
  return {
    file: usersFile,
    backup: switchFile(usersFile, [{ path, value: machineEntry(cli, usersFile, scope) }], scope),
  };
}

export function switchClient(
  cli: Cli,
  file: string,
  found: WrittenServers,
  moved: readonly ImportedServer[],
  scope: ImportScope,
): SwitchedClient[] {
  const project = projectOf(file, scope.env);
  const shared = project === undefined ? undefined : sharedEntry(cli, file, project, scope);
  const entry: JsonObject = shared?.entry ?? machineEntry(cli, file, scope);
  const path = placeForReprise(found, moved, [
    scope.target,
    [shared?.entry.args ?? scope.target].flat().at(-1),
  ]);
  const removals = moved
    .map(({ server }): Change => ({ path: server.path }))
    .filter((one) => one.path.join() !== path?.join());
  const addition = path
    ? [{ path, value: path.at(-2) === "servers" ? { type: "stdio", ...entry } : entry }]
    : [];
  const switched = { file, backup: switchFile(file, [...addition, ...removals], scope) };
  if (!path || project === undefined) return [switched];
  if (!shared)
    cli.warn(`${file} now holds this machine's paths, because ${scope.target} is outside its project.`);
  const local =
    shared?.problem === undefined ? undefined : overrideLocally(cli, file, String(path.at(-1)), scope);
  if (shared?.problem && !local) cli.warn(`The entry in ${file} can be shared, but ${shared.problem}.`);
  return local ? [switched, local] : [switched];
}

/** The servers that a switched client still starts itself, and the imported ones that any other client does. */
export function stillDirect(
  switched: readonly SwitchedClient[],
  imported: readonly ImportedServer[],
  scope: ImportScope,
): DirectServers[] {
  const clients = new Set(switched.map(({ file }) => clientOf(file)));
  const served = new Set(imported.map(({ server }) => server.name));
  const files = new Set([...switched.map(({ file }) => file), ...[...knownClients(scope).values()].flat()]);
  return [...files]
    .filter((file) => existsSync(file))
    .flatMap((file) => {
      try {
        const direct = findServers(file, scope).servers.filter(
          ({ name, client, isDisabled }) => !isDisabled && (clients.has(client) || served.has(name)),
        );
        return direct.length > 0 ? { file, names: [...new Set(direct.map(({ name }) => name))] } : [];
      } catch (error) {
        // A file that cannot be read starts nothing.
        if (error instanceof ConfigError) return [];
        throw error;
      }
    });
}
