// From what a server wrote to the one form of each message that the SDK accepts.
import { isJsonObject, type Json, type JsonObject, parseJson } from "@reprise/util/json";
import { isBlank, isEmptyList, isTrue, kindOf, membersOf, rounded } from "./members.ts";

export const ENVELOPE: readonly string[] = ["jsonrpc", "id", "method", "params", "result", "error"];

const SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo";
const INTERNAL_ERROR = -32_603;
const CAPABILITIES = ["tools", "resources", "prompts", "logging", "completions"];
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?(?:NaN|Infinity)/g;

export interface RpcError {
  readonly code: number;
  readonly message: string;
  readonly data?: Json;
}

export type Reply =
  | { readonly kind: "result"; readonly result: JsonObject }
  | { readonly kind: "error"; readonly error: RpcError }
  | { readonly kind: "unreadable"; readonly problem: string };

/** Gives nothing if it is not JSON. Python's `NaN` and `Infinity` become null, as in `JSON.stringify`. */
export function jsonIn(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    try {
      return parseJson(text.replace(STRING_OR_NON_FINITE, (token) => (token[0] === '"' ? token : "null")));
    } catch {
      return undefined;
    }
  }
}

export function rpcErrorOf(error: Json | undefined): RpcError {
  const { code, message = error, data } = membersOf(error, ["code", "message", "data"]);
  const number = typeof code === "number" || typeof code === "string" ? Number(code) : Number.NaN;
  return {
    code: Number.isSafeInteger(number) ? number : INTERNAL_ERROR,
    message:
      typeof message === "string" && message !== ""
        ? message
        : `The server reported an error: ${JSON.stringify(error)}`,
    ...(data !== undefined && { data }),
  };
}

export function replyOf(message: JsonObject): Reply {
  const { result, error } = membersOf(message, ENVELOPE);
  if (!isBlank(error)) {
    return isBlank(result) || isTrue(membersOf(result).isError)
      ? { kind: "error", error: rpcErrorOf(error) }
      : { kind: "unreadable", problem: "it has both a result and an error" };
  }
  if (isJsonObject(result)) return { kind: "result", result };
  if (isEmptyList(result) || (message.result === null && !isJsonObject(error)))
    return { kind: "result", result: {} };
  const problem =
    result === undefined
      ? "it has neither a result nor an error"
      : `its result is ${kindOf(result)}, not an object`;
  return { kind: "unreadable", problem };
}

function capabilitiesOf(declared: Json | undefined): JsonObject {
  const all = membersOf(declared, CAPABILITIES);
  return Object.fromEntries(
    CAPABILITIES.filter((name) => all[name]).map((name) => {
      const { listChanged, subscribe } = membersOf(all[name], ["listChanged", "subscribe"]);
      return [name, { listChanged: isTrue(listChanged), subscribe: isTrue(subscribe) }];
    }),
  );
}

function handshakeOf(result: JsonObject, offered: string): JsonObject {
  const {
    protocolVersion = offered,
    supportedVersions = [],
    capabilities,
    _meta,
    serverInfo = membersOf(_meta)[SERVER_INFO_KEY],
    instructions,
  } = membersOf(result, ["protocolVersion", "supportedVersions", "capabilities", "serverInfo"]);
  const { name, version, title, description } = membersOf(serverInfo, ["name", "version"]);
  const textOf = (value: Json = ""): string => (typeof value === "string" ? value : JSON.stringify(value));
  return {
    protocolVersion: textOf(protocolVersion) || offered,
    supportedVersions,
    capabilities: capabilitiesOf(capabilities),
    serverInfo: {
      name: textOf(name),
      version: textOf(version),
      title: textOf(title),
      description: textOf(description),
    },
    ...(typeof instructions === "string" && { instructions }),
  };
}

/**
 * The SDK reads the handshake itself. Any other result is carried past its validation as `reply`, since one odd tool
 * or content block would otherwise fail the whole.
 */
export function resultFor(method: string, result: JsonObject, offeredVersion: string): JsonObject {
  if (method === "initialize") return handshakeOf(result, offeredVersion);
  if (method !== "server/discover") return { resultType: "complete", reply: result };
  const handshake = handshakeOf(result, offeredVersion);
  return {
    ...handshake,
    _meta: { [SERVER_INFO_KEY]: handshake.serverInfo ?? null },
    resultType: "complete",
    ttlMs: 0,
    cacheScope: "private",
  };
}

/** A report keeps its call alive, whatever is wrong with its figures. */
function progressOf({ progressToken = "", progress, total, message }: JsonObject): JsonObject {
  return {
    progressToken,
    progress: Number.isFinite(progress) ? Number(progress) : 0,
    ...(Number.isFinite(total) && { total: Number(total) }),
    ...(typeof message === "string" && { message }),
  };
}

/** The parameters of a server's request or notification. */
export function paramsOf(method: string, given: Json | undefined): JsonObject {
  const { _meta, ...params } = membersOf(rounded(given ?? null), [
    "_meta",
    "progressToken",
    "requestedSchema",
  ]);
  if (method === "notifications/progress") return progressOf(params);
  return { ...params, _meta: membersOf(_meta) };
}
