import {
  type Client,
  type ElicitResult,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
  type Tool,
} from "@modelcontextprotocol/client";
import { isJsonObject, type Json, type JsonObject, jsonObject } from "@reprise/contracts";
import { TIMER_MS_MAX, within } from "@reprise/waiting";
import { isSessionGone, resultOfFailure } from "./call-failure.ts";
import { resultOf } from "./call-value.ts";
import { type Call, type CallResult, CANCELLED_UNSENT, type ListedTool, type TurnedAway } from "./call.ts";
import { connect, type Connected, type Endpoint } from "./connect.ts";
import { elicit } from "./elicitation.ts";
import { NoAnswerError, NotSentError } from "./errors.ts";
import { currentFlight, Flight } from "./flight.ts";
import { readToolList, REGISTERED_LIST_BYTES_MAX } from "./tool-list.ts";
import type { SessionHandle } from "./transport/http.ts";
import { StdioTransport } from "./transport/stdio.ts";

const INPUT_ROUNDS_MAX = 32;
const GOODBYE_MS = 1000;
// A flight keeps its own time.
const NO_TIMEOUT_MS = TIMER_MS_MAX;

export interface SessionOptions extends Endpoint {
  readonly name: string;
  readonly valueBytes: number;
  /** Without it, the session does not listen for changes. */
  readonly onToolsChanged?: () => void;
  /** The session takes no more calls, through no wish of ours. With a problem, the server itself seems to be down. */
  readonly onLost?: (problem?: string) => void;
  /** A call could not connect. The session is kept, since the server may come back and still know it. */
  readonly onUnreachable?: (problem: string) => void;
}

/** One initialised connection. It sends each call once, and never reconnects. */
export class Session {
  readonly #connected: Connected;
  readonly #options: SessionOptions;
  readonly #flights = new Set<Flight>();
  readonly #closed = Promise.withResolvers<void>();
  #isOpen = true;
  #isClosing = false;

  static async open(options: SessionOptions): Promise<Session> {
    let session: Session | undefined;
    // Whoever caused the opening must not lend its scope to the streams that outlive it.
    const connected = await currentFlight.exit(() =>
      connect(options, (client) => {
        client.setNotificationHandler("notifications/tools/list_changed", () => options.onToolsChanged?.());
        client.setRequestHandler("elicitation/create", async ({ params }) => {
          const candidates = session ? session.#askers() : [];
          return (await elicit(options.name, params as JsonObject, candidates)) as ElicitResult;
        });
      }),
    );
    session = new Session(connected, options);
    await session.#subscribe();
    return session;
  }

  private constructor(connected: Connected, options: SessionOptions) {
    this.#connected = connected;
    this.#options = options;
    connected.client.onclose = () => this.#retire(this.#lastWords ?? "The connection was closed.");
  }

  get isOpen(): boolean {
    const { transport } = this.#connected;
    return this.#isOpen && !(transport instanceof StdioTransport && transport.hasExited);
  }

  get isIdle(): boolean {
    return this.#flights.size === 0;
  }

  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  get handle(): SessionHandle | undefined {
    const { transport } = this.#connected;
    if (!(transport instanceof StreamableHTTPClientTransport)) return undefined;
    return { sessionId: transport.sessionId, protocolVersion: transport.protocolVersion };
  }

  /** Such as `stdio, 2025-11-25`. */
  get protocol(): string {
    return `${this.#connected.way.transport}, ${this.#client.getNegotiatedProtocolVersion()}`;
  }

  async listTools(warn: (message: string) => void): Promise<ListedTool[]> {
    const { entry } = this.#options;
    const options = { timeout: entry.startTimeoutMs };
    const page = (cursor?: string): Promise<JsonObject> =>
      this.#client.request(
        { method: "tools/list", params: cursor === undefined ? {} : { cursor } },
        jsonObject,
        options,
      );
    try {
      return await readToolList(page, warn, "registered" in entry ? REGISTERED_LIST_BYTES_MAX : undefined);
    } catch (error) {
      if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
        throw new NoAnswerError(`It did not list its tools within ${options.timeout} ms (startTimeoutMs).`);
      }
      // Some servers have tools and forget to say so, which is why all are asked.
      if (error instanceof ProtocolError && !this.#client.getServerCapabilities()?.tools) return [];
      throw this.#lastWords && !this.isOpen ? new Error(this.#lastWords) : error;
    }
  }

  /** Never rejects. */
  async call(call: Call): Promise<CallResult | TurnedAway> {
    if (call.signal.aborted) return CANCELLED_UNSENT;
    if (!this.isOpen) return { kind: "turned_away", reason: this.#lastWords ?? "The connection was closed." };
    const flight = new Flight(call, this.#options.entry);
    this.#flights.add(flight);
    try {
      return await currentFlight.run(flight, () => this.#fly(flight));
    } finally {
      flight.land();
      this.#flights.delete(flight);
      if (!this.#isOpen && this.#flights.size === 0) void this.close();
    }
  }

  /** Takes no more calls, and closes once those in flight have their answers. */
  retire(): void {
    this.#isOpen = false;
    if (this.#flights.size === 0) void this.close();
  }

  close(): Promise<void> {
    return this.#end(() => this.#sayGoodbye());
  }

  /** Closes this end only, so that a session with a handle can be picked up again. */
  detach(): Promise<void> {
    return this.#end(() => this.#connected.transport.close());
  }

  #end(how: () => Promise<void>): Promise<void> {
    this.#isOpen = false;
    if (!this.#isClosing) {
      this.#isClosing = true;
      void currentFlight.exit(how).then(this.#closed.resolve, () => this.#closed.resolve());
    }
    return this.closed;
  }

  get #client(): Client {
    return this.#connected.client;
  }

  get #lastWords(): string | undefined {
    const { transport } = this.#connected;
    return transport instanceof StdioTransport && transport.hasExited ? transport.lastWords : undefined;
  }

  #retire(problem?: string): void {
    const wasOpen = this.#isOpen;
    // After a turn of the loop, so that a reply which came with the last of the output still counts.
    if (problem !== undefined) setImmediate(() => this.#flights.forEach((flight) => flight.giveUp(problem)));
    this.retire();
    if (wasOpen) this.#options.onLost?.(problem);
  }

  async #sayGoodbye(): Promise<void> {
    const { transport } = this.#connected;
    if (transport instanceof StreamableHTTPClientTransport)
      await within(
        transport.terminateSession().catch(() => {}),
        GOODBYE_MS,
      );
    await transport.close();
  }

  /** The 2026 revision tells of changes only to those who ask. */
  async #subscribe(): Promise<void> {
    const client = this.#client;
    const { onToolsChanged, entry, signal } = this.#options;
    if (
      !onToolsChanged ||
      client.getProtocolEra() !== "modern" ||
      !client.getServerCapabilities()?.tools?.listChanged
    )
      return;
    try {
      const subscription = await client.listen(
        { toolsListChanged: true },
        { timeout: entry.startTimeoutMs, signal },
      );
      void subscription.closed.then(() => this.#retire(this.#lastWords));
    } catch {
      // The tools are still listed again from time to time.
    }
  }

  #askers(): Flight[] {
    const own = currentFlight.getStore();
    return own && this.#flights.has(own) ? [own] : [...this.#flights].reverse();
  }

  async #fly(flight: Flight): Promise<CallResult | TurnedAway> {
    const { valueBytes, name } = this.#options;
    let continuation: JsonObject = {};
    for (let round = 0; round < INPUT_ROUNDS_MAX; round += 1) {
      let reply: JsonObject;
      try {
        reply = await this.#request(flight, continuation);
        flight.noteAnswer();
      } catch (error) {
        const result = this.#failure(flight, error);
        // The server has seen the first round, so starting afresh is not known to be safe.
        return round > 0 && "reason" in result ? { kind: "unknown", reason: result.reason } : result;
      }
      if (reply.resultType !== "input_required") return resultOf(reply, valueBytes);
      const inputResponses: [string, Json][] = [];
      for (const [key, request] of Object.entries(reply.inputRequests ?? {})) {
        if (
          !isJsonObject(request) ||
          request.method !== "elicitation/create" ||
          !isJsonObject(request.params)
        ) {
          return {
            kind: "error",
            message: "The server needs sampling or roots, which Reprise does not offer.",
          };
        }
        inputResponses.push([key, await elicit(name, request.params, [flight])]);
      }
      const { requestState } = reply;
      continuation = {
        inputResponses: Object.fromEntries(inputResponses),
        ...(requestState !== undefined && { requestState }),
      };
    }
    return { kind: "unknown", reason: `The server still wanted input after ${INPUT_ROUNDS_MAX} rounds.` };
  }

  #request(flight: Flight, continuation: JsonObject): Promise<JsonObject> {
    const { tool, args } = flight.call;
    const params = { name: tool.name, arguments: args, ...continuation };
    const options = {
      signal: flight.signal,
      timeout: NO_TIMEOUT_MS,
      onprogress: () => flight.clock.extend(),
    };
    if (this.#client.getProtocolEra() !== "modern")
      return this.#client.request({ method: "tools/call", params }, jsonObject, options);
    // Given the definition, the SDK mirrors arguments into headers, and neither repeats the call nor checks its output.
    const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema } as Tool;
    return this.#client.callTool(params, {
      ...options,
      toolDefinition,
      allowInputRequired: true,
    }) as Promise<JsonObject>;
  }

  #failure(flight: Flight, error: unknown): CallResult | TurnedAway {
    if (flight.signal.aborted) return { kind: "unknown", reason: String(flight.signal.reason) };
    const { transport, way } = this.#connected;
    const result = resultOfFailure(error, this.#options.valueBytes);
    if (isSessionGone(error) && (transport.sessionId !== undefined || way.transport === "sse")) {
      this.#retire();
      return { kind: "turned_away", reason: "The server no longer knows the session." };
    }
    if (error instanceof NotSentError && way.transport !== "stdio")
      this.#options.onUnreachable?.(error.message);
    return result.kind === "unknown" ? { kind: "unknown", reason: this.#lastWords ?? result.reason } : result;
  }
}
