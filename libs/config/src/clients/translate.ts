// The entries of Codex and Gemini CLI, in Reprise's own keys. A key that is not known here is passed on, so that its
// server is reported as unusable rather than run without it.
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { type ConfigDocument, readDocument, valueAt } from "../document/document.ts";
import { mapTexts } from "../document/variables.ts";
import { clientOf } from "./dialects.ts";

type Keys = Record<string, Json | undefined>;

/** The approvals among them are read with the client's settings. */
const CODEX_ONLY_KEYS = new Set([
  "required",
  "supports_parallel_tool_calls",
  "default_tools_approval_mode",
  "tools",
]);

const mapOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

function mapValues(map: unknown, change: (value: Json) => Json): JsonObject {
  return Object.fromEntries(Object.entries(mapOf(map)).map(([key, value]) => [key, change(value)]));
}

function defined(keys: Keys): JsonObject {
  return Object.fromEntries(
    Object.entries(keys).filter((pair): pair is [string, Json] => pair[1] !== undefined),
  );
}

function unlessEmpty(keys: Keys): JsonObject | undefined {
  return Object.keys(defined(keys)).length > 0 ? defined(keys) : undefined;
}

function milliseconds(seconds: Json | undefined): Json | undefined {
  return typeof seconds === "number" ? Math.ceil(seconds * 1000) : seconds;
}

/** Codex goes on without a variable that is unset. */
const optional = (name: unknown): string => `\${env:${String(valueAt(name, ["name"]) ?? name)}:-}`;

function fromCodex(written: JsonObject): JsonObject {
  // Codex expands nothing.
  const entry = mapTexts(written, (text) => text.replace(/\$\{[^{}]*\}/g, "$$$&")) as JsonObject;
  const {
    env,
    env_vars,
    http_headers,
    env_http_headers,
    bearer_token_env_var: tokenVariable,
    ...others
  } = entry;
  const {
    startup_timeout_sec,
    startup_timeout_ms,
    tool_timeout_sec,
    enabled_tools,
    disabled_tools,
    scopes,
    oauth,
    ...rest
  } = others;
  const { client_id: clientId, callback_port: callbackPort, ...login } = mapOf(oauth);
  const forwarded = [env_vars ?? []].flat().map((name) => [valueAt(name, ["name"]) ?? name, optional(name)]);
  return defined({
    ...Object.fromEntries(Object.entries(rest).filter(([key]) => !CODEX_ONLY_KEYS.has(key))),
    env: unlessEmpty({ ...Object.fromEntries(forwarded), ...mapOf(env) }),
    headers: unlessEmpty({
      ...mapOf(http_headers),
      ...mapValues(env_http_headers, optional),
      ...(tokenVariable !== undefined && { Authorization: `Bearer \${${String(tokenVariable)}}` }),
    }),
    oauth: unlessEmpty({ ...login, clientId, callbackPort, scopes }),
    startTimeoutMs: milliseconds(startup_timeout_sec) ?? startup_timeout_ms,
    timeoutMs: milliseconds(tool_timeout_sec),
    enabledTools: enabled_tools,
    disabledTools: disabled_tools,
  });
}

function fromGemini(written: JsonObject): JsonObject {
  const entry = mapTexts(written, (text) => text.replace(/\$([A-Za-z_]\w*)/g, "${$1}")) as JsonObject;
  const { httpUrl, url, timeout, includeTools, excludeTools, oauth, ...rest } = entry;
  const { enabled: _enabled, ...login } = mapOf(oauth);
  return defined({
    url: httpUrl ?? url,
    ...rest,
    oauth: unlessEmpty(login),
    timeoutMs: timeout,
    enabledTools: includeTools,
    disabledTools: excludeTools,
  });
}

function translated(block: unknown, translate: (entry: JsonObject) => JsonObject): unknown {
  return isJsonObject(block)
    ? mapValues(block, (entry) => (isJsonObject(entry) ? translate(entry) : entry))
    : block;
}

/** Reads Reprise's own file, or any client's. */
export function readServerFile(file: string): ConfigDocument {
  const document = readDocument(file);
  const client = clientOf(file);
  const { data } = document;
  // Codex's other keys are its own, even those that Reprise has too.
  if (client === "codex")
    return { ...document, data: { mcp_servers: translated(valueAt(data, ["mcp_servers"]), fromCodex) } };
  if (client !== "gemini" || !isJsonObject(data)) return document;
  return { ...document, data: { ...data, mcpServers: translated(data.mcpServers, fromGemini) } };
}
