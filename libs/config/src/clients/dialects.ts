// Where each MCP client keeps its servers, and what else its file may hold.
import { basename, dirname } from "node:path";
import { DEFAULT_PORT, type Environment, isUsersFile } from "@reprise/util/config-files";
import { isJsonObject, type JsonObject } from "@reprise/util/json";
import { ConfigError } from "../document/config-error.ts";
import { type ConfigDocument, valueAt } from "../document/document.ts";
import { isTomlFile } from "../document/toml.ts";
import type { VariableScope } from "../document/variables.ts";

const CLIENT_FILE = /^(claude_desktop_config|\.claude|\.?mcp|mcp_config|\w*settings)\.jsonc?$/i;
const EDITOR_FOLDERS = new Set([".vscode", ".cursor", ".gemini", ".codex"]);
const CLIENT_KEYS = new Set([
  "$schema",
  "servers",
  "mcp_servers",
  "inputs",
  "projects",
  "globalShortcut",
  "preferences",
]);

export interface WrittenServer {
  readonly name: string;
  readonly path: readonly string[];
  readonly entry: unknown;
}

/** Whether the file is some client's own, so that it may hold any number of keys that are not Reprise's. */
export function isClientFile(file: string | undefined): boolean {
  return file !== undefined && (CLIENT_FILE.test(basename(file)) || isTomlFile(file));
}

/** `x-` keys are for YAML anchors. */
export function isForeignKey(key: string): boolean {
  return CLIENT_KEYS.has(key) || key.startsWith("x-");
}

/** The folder that relative paths start from: the file's own, or the project's for an editor's file. */
export function workspaceOf(file: string, cwd: string, env: Environment): string {
  const folder = dirname(file);
  if (isUsersFile(file, env)) return cwd;
  return EDITOR_FOLDERS.has(basename(folder)) ? dirname(folder) : folder;
}

/** The project whose members share this client's file, unless it is one person's. */
export function projectOf(file: string, env: Environment): string | undefined {
  const isProjects = basename(file) === ".mcp.json" || EDITOR_FOLDERS.has(basename(dirname(file)));
  return isProjects && !isUsersFile(file, env) ? workspaceOf(file, dirname(file), env) : undefined;
}

export function scopeOf(
  file: string,
  { data }: ConfigDocument,
  cwd: string,
  env: Environment,
): VariableScope {
  return { env, folder: workspaceOf(file, cwd, env), inputs: inputDefaults(data) };
}

/** The same for all the files of one client. */
export function clientOf(file: string): string {
  if ([".mcp.json", ".claude.json"].includes(basename(file))) return "claude-code";
  if (isTomlFile(file)) return "codex";
  if (basename(dirname(file)) === ".gemini" && basename(file) === "settings.json") return "gemini";
  if (basename(dirname(file)) === ".cursor" && basename(file) === "mcp.json") return "cursor";
  return /(\.vscode|\bCode[^/\\]*[/\\]User)$/.test(dirname(file)) ? "vscode" : file;
}

/** A folder as Claude Code writes it under `projects`. */
export function projectKey(folder: string): string {
  return folder.replaceAll("\\", "/");
}

/** Every entry in the document, disabled or not. Claude Code's servers for the project `cwd` come last. */
export function writtenEntries(document: ConfigDocument, cwd: string): WrittenServer[] {
  const blocks = [
    ["mcpServers"],
    ["servers"],
    ["mcp_servers"],
    ["mcp", "servers"],
    ["projects", projectKey(cwd), "mcpServers"],
  ];
  return blocks.flatMap((path) => {
    const block = valueAt(document.data, path) ?? {};
    if (!isJsonObject(block))
      throw new ConfigError("Expected a map from names to servers.", document.placeOf(path));
    return Object.entries(block).map(([name, entry]) => ({ name, path: [...path, name], entry }));
  });
}

/** Of the entries with one name, the last. */
export function writtenServers(document: ConfigDocument, cwd: string): WrittenServer[] {
  return [...new Map(writtenEntries(document, cwd).map((server) => [server.name, server])).values()];
}

export function inputDefaults(data: unknown): Map<string, string> {
  const inputs = [valueAt(data, ["inputs"]), valueAt(data, ["mcp", "inputs"])].flat().filter(isJsonObject);
  const hasDefault = (input: JsonObject): boolean =>
    typeof input.id === "string" && typeof input.default === "string";
  return new Map(inputs.filter(hasDefault).map((input) => [String(input.id), String(input.default)]));
}

const LAUNCHER = /(^|[\s/\\])reprise(@\S+|\.[cm]?js|\.cmd|\.exe)?( --.*)? mcp( |$)/i;
const NPM_START = /[/\\]reprise[/\\]? .*\bstart\b.* -- (.* )?mcp( |$)/i;
const OWN_ADDRESS = new RegExp(
  String.raw`\bhttp://(localhost|127\.0\.0\.1|\[::1\]):${DEFAULT_PORT}/mcp\b`,
  "i",
);

/** Whether the entry starts `reprise mcp` or names its usual address. Reprise must not become its own server. */
export function isReprise(entry: unknown): boolean {
  const line = ["command", "args", "url", "serverUrl", "httpUrl"]
    .flatMap((key) => valueAt(entry, [key]))
    .filter((word) => typeof word === "string")
    .join(" ");
  return [LAUNCHER, NPM_START, OWN_ADDRESS].some((pattern) => pattern.test(line));
}
