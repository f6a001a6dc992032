// Where each MCP client keeps its servers, and what else its file may hold.
import { basename, dirname, join } from "node:path";
import { isJsonObject, type JsonObject } from "@reprise/contracts";
import { ConfigError, type KeyPath } from "./config-error.ts";
import type { Document } from "./document.ts";
import { type Environment, homeOf } from "./variables.ts";

const CLIENT_FILE = /^(claude_desktop_config|\.claude|\.?mcp|mcp_config|\w*settings)\.jsonc?$/i;
const EDITOR_FOLDERS = new Set([".vscode", ".cursor"]);
const CLIENT_KEYS = new Set([
  "$schema",
  "servers",
  "inputs",
  "mcp",
  "projects",
  "globalShortcut",
  "preferences",
]);

export interface WrittenServer {
  readonly name: string;
  readonly path: readonly string[];
  readonly entry: unknown;
}

function valueAt(data: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (inner, key) => (isJsonObject(inner) && Object.hasOwn(inner, key) ? inner[String(key)] : undefined),
    data,
  );
}

/** Whether the file is some client's own, so that it may hold any number of keys that are not Reprise's. */
export function isClientFile(file: string | undefined): boolean {
  return file !== undefined && CLIENT_FILE.test(basename(file));
}

/** `x-` keys are for YAML anchors. */
export function isForeignKey(key: string): boolean {
  return CLIENT_KEYS.has(key) || key.startsWith("x-");
}

/** The folder that relative paths start from: the file's own, or the project's for an editor's file. */
export function workspaceOf(file: string, cwd: string, env: Environment): string {
  const folder = dirname(file);
  // A user's own file applies to whichever project is open.
  const isUsers =
    basename(file) === ".claude.json" ||
    folder === join(homeOf(env), ".cursor") ||
    /\bCode[^/\\]*[/\\]User$/.test(folder);
  if (isUsers) return cwd;
  return EDITOR_FOLDERS.has(basename(folder)) ? dirname(folder) : folder;
}

/** Every server in the document, disabled or not. Claude Code's servers for the project `cwd` come last, and win. */
export function writtenServers(document: Document, cwd: string): WrittenServer[] {
  const blocks = [
    ["mcpServers"],
    ["servers"],
    ["mcp", "servers"],
    ["projects", cwd.replaceAll("\\", "/"), "mcpServers"],
  ];
  const servers = blocks.flatMap((path) => {
    const block = valueAt(document.data, path) ?? {};
    if (!isJsonObject(block))
      throw new ConfigError("Expected a map from names to servers.", document.placeOf(path));
    return Object.entries(block).map(([name, entry]) => ({ name, path: [...path, name], entry }));
  });
  return [...new Map(servers.map((server) => [server.name, server])).values()];
}

export function inputDefaults(data: unknown): Map<string, string> {
  const inputs = [valueAt(data, ["inputs"]), valueAt(data, ["mcp", "inputs"])].flat().filter(isJsonObject);
  const hasDefault = (input: JsonObject): boolean =>
    typeof input.id === "string" && typeof input.default === "string";
  return new Map(inputs.filter(hasDefault).map((input) => [String(input.id), String(input.default)]));
}

/** Whether the entry starts `reprise mcp`. A client that points at Reprise must not make Reprise start itself. */
export function startsReprise(entry: unknown): boolean {
  const words = [valueAt(entry, ["command"]), valueAt(entry, ["args"])]
    .flat()
    .filter((word) => typeof word === "string");
  return /(^|[\s/\\])reprise(@\S+|\.[cm]?js|\.cmd|\.exe)? mcp( |$)/i.test(words.join(" "));
}
