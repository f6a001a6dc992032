import {
  ProtocolError,
  ProtocolErrorCode,
  RELATED_TASK_META_KEY,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { JsonObject } from "@reprise/util/json";
import { within } from "@reprise/util/waiting";
import { isSessionGone, resultOfFailure } from "./call-failure.ts";
import { resultOf } from "./call-value.ts";
import { type Attempt, type Call, CANCELLED_UNSENT, type ListedTool } from "./call.ts";
import { connect, type Connected, type Endpoint } from "./connect.ts";
import { elicit, unvisited } from "./elicitation.ts";
import { NoAnswerError, NotSentError } from "./errors.ts";
import { exchange } from "./exchange.ts";
import { currentFlight, Flight } from "./flight.ts";
import type { UpstreamClient } from "./protocol/client.ts";
import { membersOf } from "./protocol/members.ts";
import { readToolList, REGISTERED_LIST_BYTES_MAX } from "./tool-list.ts";
import type { SessionHandle } from "./transport/http.ts";
import { StdioTransport } from "./transport/stdio.ts";

const GOODBYE_MS = 1000;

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
        // A handler of its own would get only the questions that pass the SDK's validation.
        client.fallbackRequestHandler = async ({ method, params }) => {
          if (method !== "elicitation/create")
            throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
          const asked = params as JsonObject;
          return elicit(options.name, asked, session ? session.#askers(asked) : []);
        };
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
    const { transport, cookies } = this.#connected;
    if (!(transport instanceof StreamableHTTPClientTransport)) return undefined;
    return {
      sessionId: transport.sessionId,
      protocolVersion: transport.protocolVersion,
      cookies: cookies.saved,
    };
  }

  /** Such as `stdio, 2025-11-25`. */
  get protocol(): string {
    return `${this.#connected.way.transport}, ${this.#client.getNegotiatedProtocolVersion()}`;
  }

  async listTools(warn: (message: string) => void): Promise<ListedTool[]> {
    const { entry } = this.#options;
    const options = { timeout: entry.startTimeoutMs };
    const page = (cursor?: string): Promise<JsonObject> =>
      this.#client.send("tools/list", cursor === undefined ? {} : { cursor }, options);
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
  async call(call: Call, asTask: boolean): Promise<Attempt> {
    if (call.signal.aborted) return CANCELLED_UNSENT;
    if (!this.isOpen) return { kind: "turned_away", reason: this.#lastWords ?? "The connection was closed." };
    const flight = new Flight(call, this.#options.entry);
    this.#flights.add(flight);
    try {
      return await currentFlight.run(flight, () => this.#fly(flight, asTask));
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

  get #client(): UpstreamClient {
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
    if (!onToolsChanged || !client.isModern || !client.getServerCapabilities()?.tools?.listChanged) return;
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

  #askers({ _meta }: JsonObject): Flight[] {
    const { taskId } = membersOf(membersOf(_meta)[RELATED_TASK_META_KEY]);
    const flights = [...this.#flights];
    const own =
      flights.find((one) => taskId !== undefined && one.taskId === taskId) ?? currentFlight.getStore();
    return own && this.#flights.has(own) ? [own] : flights.reverse();
  }

  async #fly(flight: Flight, asTask: boolean): Promise<Attempt> {
    const { valueBytes, name, throttle, entry } = this.#options;
    const peer = { name, client: this.#client, throttle, timeoutMs: entry.timeoutMs };
    try {
      return resultOf(await exchange(peer, flight, asTask), flight.call, valueBytes);
    } catch (error) {
      const result = this.#failure(flight, error);
      if (!flight.hasBegun || result.kind === "unknown") return result;
      // The tool may have done part of its work, so starting afresh is not known to be safe.
      if (result.kind === "needs_visit") return unvisited(result);
      return "reason" in result ? { kind: "unknown", reason: result.reason } : result;
    }
  }

  #failure(flight: Flight, error: unknown): Attempt {
    if (flight.signal.aborted) return { kind: "unknown", reason: String(flight.signal.reason) };
    const { transport, way } = this.#connected;
    const result = resultOfFailure(error, this.#options.valueBytes);
    if (isSessionGone(error) && (transport.sessionId !== undefined || way.transport === "sse")) {
      this.#retire();
      return { kind: "turned_away", reason: "The server no longer knows the session." };
    }
    if (error instanceof NotSentError && way.transport !== "stdio")
      this.#options.onUnreachable?.(error.message);
    return result.kind === "unknown" ? { ...result, reason: this.#lastWords ?? result.reason } : result;
  }
}
