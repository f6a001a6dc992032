// Finds the transport and protocol revision that a server speaks.
import {
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import type { ServerEntry } from "@reprise/config";
import { causeOf, messageOf } from "@reprise/util/errors";
import { TIMER_MS_MAX, unlessAborted, within } from "@reprise/util/waiting";
import { UpstreamClient } from "../call/client.ts";
import { CredentialsError, NotSentError, UNREADABLE_CODE } from "../protocol/errors.ts";
import { SessionCookies } from "../transport/cookies.ts";
import { type HttpAccess, httpTransport } from "../transport/http.ts";
import { StdioTransport } from "../transport/stdio.ts";

/** For the modes that are tried after a reply that made no sense. A Streamable HTTP server is silent to the last. */
const FALLBACK_TIMEOUT_MS = 2000;

interface ConnectionMode {
  readonly transport: "stdio" | "http" | "sse";
  /** `auto` asks for the 2026 revision and settles for an older one. */
  readonly negotiation: "legacy" | "auto";
}

export interface Endpoint extends HttpAccess {
  readonly entry: ServerEntry;
  readonly messageBytesMax: number;
  /** Fires when Reprise stops. */
  readonly signal: AbortSignal;
}

export interface McpConnection {
  readonly client: UpstreamClient;
  readonly cookies: SessionCookies;
  readonly transport: Transport;
  readonly mode: ConnectionMode;
}

function modesFor({ transport, stateful }: ServerEntry): ConnectionMode[] {
  const legacy: ConnectionMode = { transport, negotiation: "legacy" };
  const auto: ConnectionMode = { transport, negotiation: "auto" };
  if (transport === "sse") return [legacy];
  // An older process may hang or crash on a request that it does not know, and only the older revisions have sessions.
  if (transport === "stdio") return [legacy, auto];
  return [...(stateful ? [legacy, auto] : [auto, legacy]), { transport: "sse", negotiation: "legacy" }];
}

/** Whether the server answered, but not in this mode. */
function isWrongMode(error: unknown): boolean {
  if (causeOf(error, NotSentError) ?? causeOf(error, CredentialsError)) return false;
  if (error instanceof SdkHttpError) return ![401, 403, 429].includes(error.status);
  return (
    error instanceof ProtocolError ||
    (error instanceof SdkError && error.code === SdkErrorCode.EraNegotiationFailed)
  );
}

function explain(error: unknown, transport: Transport): string {
  const cause = causeOf(error, NotSentError) ?? causeOf(error, CredentialsError);
  if (transport instanceof StdioTransport) {
    const isExplained = transport.hasExited && !(error instanceof ProtocolError);
    return isExplained ? transport.exitReport : `${messageOf(error)} ${transport.exitReport}`.trim();
  }
  if (cause || !(error instanceof SdkHttpError)) return messageOf(cause ?? error);
  const hint = error.status === 401 || error.status === 403 ? " Check its credentials." : "";
  return `It answered HTTP ${error.status}.${hint} ${error.status < 400 ? error.message : String(error.data.text ?? "")}`.trim();
}

async function handshake(
  client: UpstreamClient,
  transport: Transport,
  signal: AbortSignal,
  startTimeoutMs: number,
): Promise<void> {
  // The SDK's time-out covers single requests, not the opening of a stream or a notification.
  const connecting = client.connect(transport, { timeout: TIMER_MS_MAX }).then(() => true);
  if (await within(unlessAborted(connecting, signal), startTimeoutMs)) return;
  throw new NotSentError(
    signal.aborted
      ? "Reprise is stopping."
      : `It did not answer within ${startTimeoutMs} ms (startTimeoutMs).`,
  );
}

/** `prepare` sets the client's handlers before any message arrives. Rejects with what went wrong, in words. */
export async function connect(
  endpoint: Endpoint,
  prepare: (client: UpstreamClient) => void,
): Promise<McpConnection> {
  const { entry } = endpoint;
  let firstProblem: string | undefined;
  let timeoutMs = entry.startTimeoutMs;
  for (const mode of modesFor(entry)) {
    if (endpoint.signal.aborted) break;
    const client = new UpstreamClient(mode.negotiation);
    const cookies = new SessionCookies(endpoint.handle?.cookies);
    prepare(client);
    const transport =
      entry.transport === "stdio"
        ? new StdioTransport(entry, endpoint.messageBytesMax, endpoint.redactor)
        : httpTransport(mode.transport === "sse" ? "sse" : "http", entry, endpoint, cookies);
    try {
      await handshake(client, transport, endpoint.signal, timeoutMs);
      return { client, cookies, transport, mode };
    } catch (error) {
      // A write to a process that is exiting fails before its last output has been read.
      if ((error as NodeJS.ErrnoException).code === "EPIPE") await transport.close();
      const problem = explain(error, transport);
      await transport.close();
      if (causeOf(error, CredentialsError)) throw new CredentialsError(problem);
      firstProblem ??= problem;
      if (!isWrongMode(error)) break;
      if (error instanceof ProtocolError && error.code === UNREADABLE_CODE) {
        if (mode.transport === "stdio") break;
        timeoutMs = Math.min(timeoutMs, FALLBACK_TIMEOUT_MS);
      }
    }
  }
  throw new NotSentError(firstProblem ?? "Reprise is stopping.");
}
