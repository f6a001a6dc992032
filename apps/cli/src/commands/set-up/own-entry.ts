// The entry with which a client starts Reprise.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { clientOf, type ImportScope } from "@reprise/config";
import type { JsonObject } from "@reprise/util/json";
import type { Cli } from "../../core/cli.ts";
import { mcpArguments } from "../../hosting/mcp-arguments.ts";

const NETWORK_VARIABLES = [
  "HTTPS_PROXY",
  "HTTP_PROXY",
  "NO_PROXY",
  "https_proxy",
  "http_proxy",
  "no_proxy",
  "NODE_EXTRA_CA_CERTS",
];

export interface OwnEntry {
  readonly entry: JsonObject;
  /** Why it will not serve as it is on this machine. */
  readonly problem?: string | undefined;
}

/** Codex passes on no variable unless it is named, and Gemini CLI none that looks like a secret. */
function forwardedVariables(client: string, { target, env }: ImportScope): JsonObject {
  const mentions = readFileSync(target, "utf8").matchAll(/(?<!\$)\$\{(?:env:)?(\w+)/g);
  const names = [...new Set(mentions.map(([, name = ""]) => name))];
  if (client === "codex")
    return { env_vars: [...new Set([...names, ...NETWORK_VARIABLES, "XDG_STATE_HOME"])] };
  const set = names.filter((name) => env[name] !== undefined);
  return client === "gemini" && set.length > 0
    ? { env: Object.fromEntries(set.map((name) => [name, `$${name}`])) }
    : {};
}

/** By absolute paths, since a desktop client does not have the shell's PATH. */
export function machineEntry(cli: Cli, file: string, scope: ImportScope): JsonObject {
  return {
    command: process.execPath,
    args: mcpArguments(cli, scope.target),
    ...forwardedVariables(clientOf(file), scope),
  };
}

/** For a project's file, which others check out too. Gives nothing if the configuration is outside the project. */
export function sharedEntry(
  cli: Cli,
  file: string,
  project: string,
  scope: ImportScope,
): OwnEntry | undefined {
  const inProject = relative(project, scope.target);
  if (inProject.split(sep)[0] === ".." || isAbsolute(inProject)) return undefined;
  const client = clientOf(file);
  const start = client === "cursor" || client === "vscode" ? "${workspaceFolder}/" : "";
  const hasCommand = (folder: string): boolean => existsSync(join(folder, "reprise"));
  // Without --no, npx would fetch whatever package has this name.
  const isDependency = hasCommand(join(project, "node_modules", ".bin"));
  const [command, ...words] = isDependency ? (["npx", "--no", "reprise"] as const) : (["reprise"] as const);
  const args = [...words, "mcp", "--config", start + inProject.replaceAll(sep, "/")];
  const entry = { command, args, ...forwardedVariables(client, scope) };
  if (cli.flags.data !== undefined) return { entry, problem: "it does not name the folder that --data gave" };
  // npm puts folders of its own on the PATH of what it runs.
  const folders = (scope.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"));
  return isDependency || folders.some(hasCommand)
    ? { entry }
    : { entry, problem: "`reprise` is not on the PATH. Install it in the project, or with npm install -g" };
}
