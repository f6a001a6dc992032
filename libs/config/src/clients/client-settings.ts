// What a user has refused in a client's settings, which are mostly kept apart from its servers.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Environment, homeOf, usersFiles } from "@reprise/util/config-files";
import { z } from "zod";
import { ConfigError } from "../document/config-error.ts";
import { type ConfigDocument, partOf, readDocument, valueAt } from "../document/document.ts";
import { validate } from "../document/validate.ts";
import { expandVariables, type VariableScope } from "../document/variables.ts";
import { type ClientRule, matchesGlob, normalizeName } from "./client-rules.ts";
import { clientOf, isClientFile, projectKey, type WrittenServer } from "./dialects.ts";

const names = z.array(z.string()).nullish();
const matcher = z.object({
  serverName: z.string().optional(),
  serverCommand: z.array(z.string()).optional(),
  serverUrl: z.string().optional(),
});
type Matcher = z.infer<typeof matcher>;

const settings = z.object({
  permissions: z.object({ deny: names, ask: names }).nullish(),
  // Claude Code's.
  disabledMcpServers: names,
  disabledMcpjsonServers: names,
  deniedMcpServers: z.array(matcher).nullish(),
  allowedMcpServers: z.array(matcher).nullish(),
  // Gemini CLI's.
  mcp: z.object({ excluded: names, allowed: names }).nullish(),
  switchedOff: names,
});
type Settings = z.infer<typeof settings>;

const codexApproval = z.string().optional();
const codexSettings = z.object({
  mcp_servers: z
    .record(
      z.string(),
      z.object({
        default_tools_approval_mode: codexApproval,
        tools: z.record(z.string(), z.object({ approval_mode: codexApproval })).default({}),
      }),
    )
    .default({}),
});
const geminiEnablement = z.record(z.string(), z.object({ enabled: z.boolean().optional() }));

export interface ServerRefusal {
  readonly key: string;
  readonly file: string | undefined;
}

interface ClientSettings {
  readonly rules: readonly ClientRule[];
  refusalOf(server: WrittenServer): ServerRefusal | undefined;
}

/** Claude Code may keep a folder's settings under the root of its repository. */
function projectFolders(folder: string): string[] {
  const real = realpathSync(folder);
  let root = real;
  while (!existsSync(join(root, ".git")) && dirname(root) !== root) root = dirname(root);
  return [...new Set([folder, real, dirname(root) === root ? real : root])];
}

function readExisting(files: readonly string[]): ConfigDocument[] {
  return files.filter((file) => existsSync(file)).map(readDocument);
}

function claudeCodeDocuments(
  file: string,
  own: ConfigDocument,
  folder: string,
  env: Environment,
): ConfigDocument[] {
  const folders = projectFolders(folder);
  const states =
    basename(file) === ".claude.json"
      ? [own]
      : readExisting([join(env.CLAUDE_CONFIG_DIR || homeOf(env), ".claude.json")]);
  const entries = folders.map((project) => ["projects", projectKey(project)]);
  return [
    ...states.flatMap((state) => [state, ...entries.map((at) => partOf(state, at, valueAt(state.data, at)))]),
    ...readExisting([
      join(env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude"), "settings.json"),
      ...folders.flatMap((project) =>
        ["settings.json", "settings.local.json"].map((name) => join(project, ".claude", name)),
      ),
    ]),
  ];
}

/** The tools that Codex asks about each time, as rules. */
function codexDocument(own: ConfigDocument): ConfigDocument {
  const ask = Object.entries(validate(codexSettings, own).mcp_servers).flatMap(([name, server]) =>
    [["*", { approval_mode: server.default_tools_approval_mode }] as const, ...Object.entries(server.tools)]
      .filter(([, rule]) => rule.approval_mode === "prompt")
      .map(([tool]) => `Mcp(${name}:${tool})`),
  );
  return { ...own, data: { permissions: { ask } } };
}

/** `gemini mcp disable` keeps its own file, with names in lower case. */
function geminiDocuments(file: string, folder: string, env: Environment): ConfigDocument[] {
  const { gemini } = usersFiles(env);
  const switches = readExisting([join(dirname(gemini), "mcp-server-enablement.json")]).map((document) => {
    const states = Object.entries(validate(geminiEnablement, { ...document, data: document.data ?? {} }));
    return {
      ...document,
      data: { switchedOff: states.filter(([, state]) => state.enabled === false).map(([name]) => name) },
    };
  });
  const files = new Set([file, gemini, join(folder, ".gemini", "settings.json")]);
  return [...readExisting([...files]), ...switches];
}

function settingsDocuments(
  file: string,
  own: ConfigDocument,
  { folder, env }: VariableScope,
): ConfigDocument[] {
  const client = clientOf(file);
  if (client === "claude-code") return claudeCodeDocuments(file, own, folder, env);
  if (client === "codex") return [codexDocument(readDocument(file))];
  if (client === "gemini") return geminiDocuments(file, folder, env);
  if (client === "cursor")
    return readExisting([
      join(homeOf(env), ".cursor", "cli-config.json"),
      join(folder, ".cursor", "cli.json"),
    ]);
  return isClientFile(file) ? [own] : [];
}

/** The entry with its variables filled in, if they are all set. */
function expanded({ entry }: WrittenServer, scope: VariableScope): unknown {
  const [command, args, url] = ["command", "args", "url"].map((key) => valueAt(entry, [key]));
  try {
    return expandVariables({ data: { command, args, url }, placeOf: () => ({}) }, scope).data;
  } catch (error) {
    if (error instanceof ConfigError) return entry;
    throw error;
  }
}

/** A pattern with no path stands for every path. */
function matchesUrl(pattern: string, address: unknown): boolean {
  const url = URL.parse(String(address));
  const [, origin = pattern, path = "/*"] = /^(.*?:\/\/[^/]*)(\/.*)?$/.exec(pattern) ?? [];
  if (!url) return false;
  const origins = [url.origin, ...(origin.includes("*") ? [`${url.protocol}//${url.hostname}`] : [])];
  return (
    matchesGlob(pattern, String(address)) ||
    (origins.some((one) => matchesGlob(origin.toLowerCase(), one)) && matchesGlob(path, url.pathname))
  );
}

function matches({ serverName, serverCommand, serverUrl }: Matcher, name: string, entry: unknown): boolean {
  const line = [valueAt(entry, ["command"]), valueAt(entry, ["args"]) ?? []].flat();
  if (serverCommand) return JSON.stringify(serverCommand) === JSON.stringify(line);
  return serverUrl === undefined ? serverName === name : matchesUrl(serverUrl, valueAt(entry, ["url"]));
}

/** A name is enough only if the list has no address or command, whichever the server has. */
function isAllowed(
  allowed: readonly Matcher[],
  server: WrittenServer,
  isMatch: (one: Matcher) => boolean,
): boolean {
  const way = valueAt(server.entry, ["command"]) === undefined ? "serverUrl" : "serverCommand";
  const specific = allowed.filter((one) => one[way] !== undefined);
  return (specific.length > 0 ? specific : allowed).some(isMatch);
}

/** Throws a `ConfigError` if a settings file cannot be read, since what it refuses is then unknown. */
export function readClientSettings(file: string, own: ConfigDocument, scope: VariableScope): ClientSettings {
  const sources = settingsDocuments(file, own, scope).map((document) => ({
    ...validate(settings, { ...document, data: document.data ?? {} }),
    file: document.placeOf([]).file,
  }));
  const allowed = sources.flatMap(({ allowedMcpServers }) => allowedMcpServers ?? []);
  return {
    rules: sources.flatMap(({ permissions }) => [
      ...(permissions?.deny ?? []).map((text) => ({ mode: "deny", text }) as const),
      ...(permissions?.ask ?? []).map((text) => ({ mode: "hil", text }) as const),
    ]),
    refusalOf(server) {
      const { name } = server;
      const isMatch = (one: Matcher): boolean =>
        [server.entry, expanded(server, scope)].some((entry) => matches(one, name, entry));
      const refusing: Record<string, (source: Settings) => unknown> = {
        disabledMcpServers: (source) => source.disabledMcpServers?.includes(name),
        deniedMcpServers: (source) => source.deniedMcpServers?.some(isMatch),
        allowedMcpServers: (source) => source.allowedMcpServers && !isAllowed(allowed, server, isMatch),
        disabledMcpjsonServers: (source) =>
          basename(file) === ".mcp.json" &&
          source.disabledMcpjsonServers?.some((listed) => normalizeName(listed) === normalizeName(name)),
        enabled: ({ switchedOff }) => switchedOff?.includes(name.toLowerCase().trim()),
        "mcp.excluded": ({ mcp }) => mcp?.excluded?.includes(name),
        "mcp.allowed": ({ mcp }) => mcp?.allowed && !mcp.allowed.includes(name),
      };
      return Object.entries(refusing).flatMap(([key, refuses]) =>
        sources.filter(refuses).map((source) => ({ key, file: source.file })),
      )[0];
    },
  };
}
