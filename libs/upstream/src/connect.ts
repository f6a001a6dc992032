// Finds the transport and protocol revision that a server speaks.
import {
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import type { ServerEntry } from "@reprise/config";
import { causeOf, messageOf } from "@reprise/errors";
import { TIMER_MS_MAX, unlessAborted, within } from "@reprise/waiting";
import { CredentialsError, NotSentError } from "./errors.ts";

import type { Redactor } from "./redactor.ts";

import { type HttpAccess, httpTransport } from "./transport/http.ts";
import { StdioTransport } from "./transport/stdio.ts";

export interface Way {
  readonly transport: "stdio" | "http" | "sse";
  /** `auto` asks for the 2026 revision and settles for an older one. */
  readonly mode: "legacy" | "auto";
}

export interface Endpoint extends HttpAccess {
  readonly entry: ServerEntry;
  readonly messageBytesMax: number;
  readonly redactor: Redactor;

  /** Fires when Reprise stops. */
  readonly signal: AbortSignal;
}

export interface Connected {
  readonly client: Client;
  readonly transport: Transport;
  readonly way: Way;
}

function waysTo({ transport, stateful }: ServerEntry): Way[] {
  const legacy: Way = { transport, mode: "legacy" };
  const auto: Way = { transport, mode: "auto" };
  if (transport === "sse") return [legacy];
  // An older process may hang or crash on a request that it does not know, and only the older revisions have sessions.
  if (transport === "stdio") return [legacy, auto];
  return [...(stateful ? [legacy, auto] : [auto, legacy]), { transport: "sse", mode: "legacy" }];
}

/** Whether the server answered, but not to this way of asking. */
function isWrongWay(error: unknown): boolean {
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
    return isExplained ? transport.lastWords : `${messageOf(error)} ${transport.lastWords}`.trim();
  }
  if (cause || !(error instanceof SdkHttpError)) return messageOf(cause ?? error);
  const hint = error.status === 401 || error.status === 403 ? " Check its credentials." : "";
  return `It answered HTTP ${error.status}.${hint} ${error.status < 400 ? error.message : String(error.data.text ?? "")}`.trim();
}

function newClient({ mode }: Way): Client {
  return new Client(
    { name: "reprise", version: "1" },
    { capabilities: { elicitation: { form: {}, url: {} } }, versionNegotiation: { mode }, logger: {} },
  );
}

async function handshake(client: Client, transport: Transport, { entry, signal }: Endpoint): Promise<void> {
  const { startTimeoutMs } = entry;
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
export async function connect(endpoint: Endpoint, prepare: (client: Client) => void): Promise<Connected> {
  const { entry } = endpoint;
  let firstProblem: string | undefined;
  for (const way of waysTo(entry)) {
    if (endpoint.signal.aborted) break;
    const client = newClient(way);
    prepare(client);
    const transport =
      entry.transport === "stdio"
        ? new StdioTransport(entry, endpoint.messageBytesMax, endpoint.redactor)
        : httpTransport(way.transport === "sse" ? "sse" : "http", entry, endpoint);
    try {
      await handshake(client, transport, endpoint);
      return { client, transport, way };
    } catch (error) {
      // A write to a process that is exiting fails before its last words have been read.
      if ((error as NodeJS.ErrnoException).code === "EPIPE") await transport.close();
      const problem = explain(error, transport);
      await transport.close();
      if (causeOf(error, CredentialsError)) throw new CredentialsError(problem);
      firstProblem ??= problem;
      if (!isWrongWay(error)) break;
    }
  }
  throw new NotSentError(firstProblem ?? "Reprise is stopping.");
}
