// `node:http` rather than `fetch`: it loads faster, and puts no time limit on a long wait or a quiet stream.
import type { Agent as HttpAgent, IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import type { Problem } from "@reprise/contracts";
import { tryParseJson } from "@reprise/util/json";
import { agentOptionsFor, proxyFor } from "@reprise/util/proxy";

const QUOTED_CHARS_MAX = 200;

export interface RequestOptions {
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON. */
  readonly body?: unknown;
  readonly signal?: AbortSignal | undefined;
}

/** No answer came. The request may have arrived all the same. */
export class UnreachableError extends Error {
  override readonly name = "UnreachableError";

  constructor(origin: string, cause: Error) {
    super(`Reprise did not answer at ${origin} (${cause.message || String(cause)}).`, { cause });
  }
}

/** As Node's own agent is set. */
const KEEP_ALIVE = { keepAlive: true, timeout: 5000 };
const directAgents: Record<string, HttpAgent> = {};

async function errorOf(url: URL, response: IncomingMessage): Promise<Error> {
  const body = await text(response);
  const problem = tryParseJson(body) as Partial<Problem> | null | undefined;
  // Loaded only now, since building the schemas would slow every command's start.
  const { refusalCode, RefusedError } = await import("@reprise/contracts");
  const code = refusalCode.safeParse(problem?.code);
  const detail = typeof problem?.detail === "string" ? problem.detail : body.slice(0, QUOTED_CHARS_MAX);
  if (code.success) return new RefusedError(code.data, detail);
  return new Error(`${url.origin} answered ${response.statusCode}: ${detail}`);
}

/** Gives a successful response with its body still to be read, and throws for any other. */
export async function send(method: string, url: URL, options: RequestOptions): Promise<IncomingMessage> {
  // An import would read all of the module's exports, which loads `fetch` after all.
  const { Agent, request } =
    url.protocol === "https:"
      ? process.getBuiltinModule("node:https")
      : process.getBuiltinModule("node:http");
  const { query = {}, body, signal } = options;
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const payload = body === undefined ? undefined : JSON.stringify(body);
  const headers = {
    ...(payload !== undefined && { "content-type": "application/json" }),
    ...options.headers,
  };
  const proxy = proxyFor(url);
  // Node's own agent may have been told to use a proxy, and would then take loopback there too.
  const agent = proxy
    ? new Agent(agentOptionsFor(proxy))
    : (directAgents[url.protocol] ??= new Agent(KEEP_ALIVE));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method, headers, signal, agent }, resolve)
      .on("error", (error) => reject(signal?.aborted ? error : new UnreachableError(url.origin, error)))
      .end(payload);
  });
  if ((response.statusCode ?? 0) >= 300) throw await errorOf(url, response);
  return response;
}

/** A response's text, piece by piece. */
export async function* chunksOf(
  response: IncomingMessage,
  origin: string,
  signal?: AbortSignal,
): AsyncGenerator<string> {
  try {
    yield* response.setEncoding("utf8");
  } catch (error) {
    throw signal?.aborted ? signal.reason : new UnreachableError(origin, error as Error);
  }
}

/** Nothing for an empty body. */
export async function jsonOf(
  response: IncomingMessage,
  origin: string,
  signal?: AbortSignal,
): Promise<unknown> {
  const body = (await Array.fromAsync(chunksOf(response, origin, signal))).join("");
  const value = tryParseJson(body);
  if (value === undefined && body !== "")
    throw new Error(`${origin} did not answer with JSON. Is Reprise there?`);
  return value;
}
