// One entry of `mcpServers`, in any client's dialect, becomes one shape.
import { join, resolve } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { parseEnv } from "node:util";
import { exposeList } from "@reprise/contracts";
import { homeOf } from "@reprise/util/config-files";
import { isJsonObject } from "@reprise/util/json";
import { TIMER_MS_MAX } from "@reprise/util/waiting";
import { HEADER_NAME_RULE } from "@reprise/contracts";
import { z } from "zod";
import { ConfigError } from "../document/config-error.ts";
import { type ConfigDocument, readConfigText } from "../document/document.ts";
import { validate } from "../document/validate.ts";
import { expandVariables, type VariableScope } from "../document/variables.ts";
import { secretsAmong, secretsInAddresses, secretsInArguments, withoutScheme } from "./find-secrets.ts";

/** The built-in server, and the way to stored capabilities. */
const RESERVED_SERVER_NAMES = ["std", "cap"];
const SERVER_NAME_CHARS_MAX = 128;
const IDLE_TIMEOUT_MS = 30 * 60_000;

/** Says why a server cannot have this name, if it cannot. */
export function serverNameProblem(name: string): string | undefined {
  if (RESERVED_SERVER_NAMES.includes(name)) return `The name "${name}" is reserved. Give the server another.`;
  if (name.includes(":")) return "A server's name cannot hold a colon, which ends it in a tool's id.";
  const fits = name.trim() !== "" && name.length <= SERVER_NAME_CHARS_MAX && name !== "__proto__";
  return fits ? undefined : `A server needs a name of 1 to ${SERVER_NAME_CHARS_MAX} characters.`;
}

const duration = z.number().int().positive().max(TIMER_MS_MAX);
const text = z
  .union([z.string(), z.number(), z.boolean()], "Expected text")
  .transform(String)
  .refine((value) => !value.includes("\0"), "It cannot hold a NUL character");
const url = z.url({ protocol: /^https?$/, error: "Expected an http:// or https:// address" });
const headerValue = text
  .transform((value) => value.replaceAll("\u00a0", " ").trim())
  .refine((value) => /^[\t\x20-\x7e\x80-\xff]*$/.test(value), "A header is one line of Latin-1 text");
const transportName = z.enum([
  "stdio",
  "http",
  "streamable-http",
  "streamableHttp",
  "streamable_http",
  "sse",
]);

const tuning = z.strictObject({
  /** How long a call may go without an answer or a report of progress. */
  timeoutMs: duration.default(60_000),
  /** How long a call may take, however much progress it reports. */
  maxTimeoutMs: duration.default(3_600_000),
  /** How long the server may take to start, and to give each page of its tools. */
  startTimeoutMs: duration.default(60_000),
  concurrency: z.number().int().positive().default(32),
  parallel: z.boolean().default(true),
  stateful: z.boolean().default(false),
  disabledTools: z.array(z.string()).default([]),
  /** The tools that MCP clients also see directly. */
  expose: exposeList.optional(),
});

const oauth = z.strictObject({
  grant: z.enum(["authorization_code", "client_credentials"]).default("authorization_code"),
  clientId: z.string().optional(),
  clientSecret: z.string().optional(),
  /** A Client ID Metadata Document that describes this installation. */
  clientMetadataUrl: z.url({ protocol: /^https$/, error: "Expected an https:// address" }).optional(),
  /** Each person signs in as themselves, and their runs use their own token. */
  perPerson: z.boolean().optional(),
  scope: z.string().optional(),
  callbackPort: z.number().int().min(1).max(65_535).optional(),
});
type OAuthEntry = z.infer<typeof oauth>;

/** Claude Code writes `scopes` as one text, and Gemini CLI as a list. */
const writtenOauth = oauth.extend({
  scopes: z.union([z.string(), z.array(z.string())], "Expected text, or a list of texts").optional(),
});

const cursorAuth = z.strictObject({
  CLIENT_ID: z.string(),
  CLIENT_SECRET: z.string().optional(),
  scopes: z.array(z.string()).optional(),
});

/** An entry as a file may have it. */
export const writtenEntry = tuning.extend({
  type: transportName.optional(),
  command: text.refine((command) => command.trim() !== "", "It cannot be empty").optional(),
  args: z.array(text).nullish(),
  env: z.record(z.string(), text.nullable()).nullish(),
  envFile: text.optional(),
  cwd: text.optional(),
  url: url.optional(),
  headers: z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, HEADER_NAME_RULE), headerValue).nullish(),
  oauth: writtenOauth.optional(),
  idleTimeoutMs: z.number().int().nonnegative().max(TIMER_MS_MAX).optional(),
  enabledTools: z.array(z.string()).optional(),
  disabled: z.boolean().optional(),
  // Other clients' spellings of the keys above.
  enabled: z.boolean().optional(),
  transport: transportName.optional(),
  transportType: transportName.optional(),
  serverUrl: url.optional(),
  httpUrl: url.optional(),
  auth: cursorAuth.optional(),
  excludeTools: z.array(z.string()).optional(),
  includeTools: z.array(z.string()).optional(),
});
type Written = z.infer<typeof writtenEntry>;

/** Keys that only mean something to a client. Its approvals, in particular, are not Reprise's policy. */
export const CLIENT_ONLY_KEYS: ReadonlySet<string> = new Set([
  ..."alwaysAllow alwaysLoad autoApprove description dev gallery icon name".split(" "),
  ..."sandbox sandboxEnabled source timeout trust version".split(" "),
]);

interface Common extends z.infer<typeof tuning> {
  /** Values that must appear in no error or log. */
  readonly secrets: readonly string[];
  /** If given, its other tools are left out. */
  readonly enabledTools?: readonly string[];
}

export interface StdioServer extends Common {
  readonly transport: "stdio";
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  /** How long its process is kept unused. With 0 it runs for as long as Reprise does. */
  readonly idleTimeoutMs: number;
}

export interface HttpServer extends Common {
  /** `http` is Streamable HTTP, and falls back to `sse` if the server turns out to be that old. */
  readonly transport: "http" | "sse";
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth?: OAuthEntry;
  /** Present if a tenant has registered it. Its `credentials` are hidden even in a tool's value. */
  readonly registered?: { readonly credentials: readonly string[] };
}

export type ServerEntry = StdioServer | HttpServer;

function readEnvFile(file: string, document: ConfigDocument): NodeJS.Dict<string> {
  try {
    return parseEnv(readConfigText(file));
  } catch (error) {
    throw new ConfigError((error as Error).message, document.placeOf(["envFile"]));
  }
}

function fromHome(path: string, { env }: VariableScope): string {
  return /^~([/\\]|$)/.test(path) ? join(homeOf(env), path.slice(1)) : path;
}

const environmentKeys = z.object({ env: writtenEntry.shape.env, envFile: writtenEntry.shape.envFile });

function environmentOf(document: ConfigDocument, scope: VariableScope): Record<string, string> {
  const { env, envFile } = validate(environmentKeys, document);
  const fromFile = envFile ? readEnvFile(resolve(scope.folder, fromHome(envFile, scope)), document) : {};
  return Object.fromEntries(
    Object.entries({ ...fromFile, ...env }).filter(
      (pair): pair is [string, string] => typeof pair[1] === "string",
    ),
  );
}

function stdioServer(
  entry: Written,
  command: string,
  env: StdioServer["env"],
  scope: VariableScope,
): Omit<StdioServer, keyof typeof tuning.shape> {
  const args = (entry.args ?? []).map((arg) => fromHome(arg, scope));
  return {
    transport: "stdio",
    command: fromHome(command.trim(), scope),
    args,
    env,
    cwd: resolve(scope.folder, fromHome(entry.cwd ?? ".", scope)),
    idleTimeoutMs: entry.idleTimeoutMs ?? IDLE_TIMEOUT_MS,
    secrets: [
      ...secretsAmong(Object.entries(env)),
      ...secretsInArguments(args),
      ...secretsInAddresses([...args, ...Object.values(env)]),
    ],
  };
}

function loginOf({ oauth: written, auth }: Written): OAuthEntry | undefined {
  if (written) {
    const { scopes, ...login } = written;
    return scopes === undefined ? login : { ...login, scope: [scopes].flat().join(" ") };
  }
  return (
    auth &&
    oauth.parse({ clientId: auth.CLIENT_ID, clientSecret: auth.CLIENT_SECRET, scope: auth.scopes?.join(" ") })
  );
}

function httpServer(
  entry: Written,
  address: string,
  isSse: boolean,
): Omit<HttpServer, keyof typeof tuning.shape> {
  const login = loginOf(entry);
  const headers = { ...entry.headers };
  const target = new URL(address);
  // fetch refuses an address that holds a user name.
  if (target.username || target.password) {
    const pair = unescapeUrl(`${target.username}:${target.password}`);
    headers.Authorization ??= `Basic ${Buffer.from(pair).toString("base64")}`;
    target.username = target.password = "";
  }
  const named = secretsAmong([...Object.entries(headers), ["secret", login?.clientSecret ?? ""]]);
  return {
    transport: isSse ? "sse" : "http",
    url: target.href,
    headers,
    ...(login && { oauth: login }),
    secrets: [...named.flatMap(withoutScheme), ...secretsInAddresses([target.href])],
  };
}

/** For an entry that has been checked, and whose text stands for itself. */
export function literalHttpServer(data: { readonly url: string }): HttpServer {
  const entry = writtenEntry.parse(data);
  return { ...z.object(tuning.shape).parse(entry), ...httpServer(entry, data.url, entry.type === "sse") };
}

export function isDisabled(entry: unknown): boolean {
  const { disabled, enabled } = Object(entry) as Record<string, unknown>;
  return disabled === true || enabled === false;
}

export function parseServer(raw: ConfigDocument, scope: VariableScope): ServerEntry {
  const substituted: [string, string][] = [];
  const expand = (isWanted: (key: string) => boolean, within: VariableScope): ConfigDocument => {
    const data = isJsonObject(raw.data)
      ? Object.fromEntries(Object.entries(raw.data).filter(([key]) => isWanted(key)))
      : raw.data;
    return expandVariables({ ...raw, data }, within, (name, value) => substituted.push([name, value]));
  };
  // The environment comes first, so that `KEY: "${KEY}"` is the shell's and the other keys can use it.
  const isEnvironment = (key: string): boolean => Object.hasOwn(environmentKeys.shape, key);
  const env = environmentOf(expand(isEnvironment, scope), scope);
  const document = expand((key) => !isEnvironment(key) && !CLIENT_ONLY_KEYS.has(key), { ...scope, own: env });
  const entry = validate(writtenEntry, document);
  const fail = (problem: string, ...path: string[]): never => {
    throw new ConfigError(problem, document.placeOf(path));
  };
  const address = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  const type = entry.type ?? entry.transport ?? entry.transportType;
  if (entry.command !== undefined && address !== undefined) fail('Give "command" or "url", not both.');
  if (type !== undefined && (type === "stdio") !== (address === undefined)) {
    fail(`A server of type ${type} needs "${type === "stdio" ? "command" : "url"}".`);
  }
  if (entry.oauth?.grant === "client_credentials" && !(entry.oauth.clientId && entry.oauth.clientSecret)) {
    fail('Client credentials need "clientId" and "clientSecret".', "oauth");
  }
  if (entry.oauth?.grant === "client_credentials" && entry.oauth.perPerson)
    fail('Client credentials belong to no person, so they cannot be "perPerson".', "oauth");
  if (entry.oauth?.scope !== undefined && entry.oauth.scopes !== undefined)
    fail('Give "scope" or "scopes", not both.', "oauth");
  const server =
    address === undefined
      ? stdioServer(entry, entry.command ?? fail('A server needs "command" or "url".'), env, scope)
      : httpServer(entry, address, type === "sse");
  const secrets = new Set(
    [...server.secrets, ...secretsAmong(substituted).flatMap(withoutScheme)].filter(Boolean),
  );
  const disabledTools = [...entry.disabledTools, ...(entry.excludeTools ?? [])];
  const enabledTools = entry.enabledTools ?? entry.includeTools;
  return {
    ...z.object(tuning.shape).parse(entry),
    ...server,
    ...(enabledTools && { enabledTools }),
    disabledTools,
    secrets: [...secrets],
  };
}
