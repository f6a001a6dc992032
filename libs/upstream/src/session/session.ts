import {
  ProtocolError,
  ProtocolErrorCode,
  RELATED_TASK_META_KEY,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { ChangeNotice, ServerAbout } from "@reprise/contracts";
import type { JsonObject } from "@reprise/util/json";
import { giveWayIfLarge } from "@reprise/util/slicing";
import { within } from "@reprise/util/waiting";
import { ActiveCall, currentCall } from "../call/active-call.ts";
import { isSessionGone, resultOfFailure } from "../call/call-failure.ts";
import { resultOf } from "../call/call-value.ts";
import { type Attempt, type ToolCall, CANCELLED_UNSENT, type ListedTool } from "../call/call.ts";
import type { UpstreamClient } from "../call/client.ts";
import { elicit, urlElicitationError } from "../call/elicitation.ts";
import { exchange } from "../call/exchange.ts";
import { QuestionRouter } from "../call/question-router.ts";
import { HttpStatusError, NoAnswerError, NotSentError } from "../protocol/errors.ts";
import { hasValidHeaderMarks } from "../protocol/param-headers.ts";
import { membersOf } from "../protocol/members.ts";
import type { SessionHandle } from "../transport/http.ts";
import { StdioTransport } from "../transport/stdio.ts";
import { aboutOf } from "./about.ts";
import { connect, type Endpoint, type McpConnection } from "./connect.ts";
import { Subscriptions } from "./subscriptions.ts";
import { readToolList, REGISTERED_LIST_BYTES_MAX } from "./tool-list.ts";

const TERMINATE_TIMEOUT_MS = 1000;

export interface UpstreamSessionOptions extends Endpoint {
  readonly name: string;
  readonly valueBytes: number;
  /** Without it, the session does not listen for changes. */
  readonly onToolsChanged?: () => void;
  readonly onNotice?: ((notice: ChangeNotice) => void) | undefined;
  /** The session takes no more calls, through no wish of ours. With a problem, the server itself seems to be down. */
  readonly onLost?: (problem?: string) => void;
  /** A call could not connect. The session is kept, since the server may come back and still know it. */
  readonly onUnreachable?: (problem: string) => void;
}

/** One initialised connection. It sends each call once, and never reconnects. */
export class UpstreamSession {
  readonly subscriptions: Subscriptions;
  readonly #connected: McpConnection;
  readonly #options: UpstreamSessionOptions;
  readonly #questions: QuestionRouter;
  readonly #activeCalls = new Set<ActiveCall>();
  readonly #closed = Promise.withResolvers<void>();
  #isOpen = true;
  #isClosing = false;

  static async open(options: UpstreamSessionOptions): Promise<UpstreamSession> {
    let session: UpstreamSession | undefined;
    const questions = new QuestionRouter(options.name, options.entry.timeoutMs);
    // Whoever caused the opening must not lend its scope to the streams that outlive it.
    const connected = await currentCall.exit(() =>
      connect(options, (client) => {
        client.setNotificationHandler("notifications/tools/list_changed", () => options.onToolsChanged?.());
        for (const kind of ["resources", "prompts"] as const)
          client.setNotificationHandler(`notifications/${kind}/list_changed`, () =>
            options.onNotice?.({ kind }),
          );
        client.setNotificationHandler("notifications/resources/updated", ({ params }) =>
          options.onNotice?.({ kind: "updated", uri: params.uri }),
        );
        // A handler of its own would get only the questions that pass the SDK's validation.
        client.fallbackRequestHandler = async ({ method, params }, { mcpReq }) => {
          if (method !== "elicitation/create")
            throw new ProtocolError(ProtocolErrorCode.MethodNotFound, "Method not found");
          const asked = params as JsonObject;
          const own = session && session.#callAskedAbout(asked);
          return own ? elicit(options.name, asked, [own]) : questions.ask(asked, mcpReq.signal);
        };
      }),
    );
    session = new UpstreamSession(connected, options, questions);
    await session.#subscribe();
    return session;
  }

  private constructor(connected: McpConnection, options: UpstreamSessionOptions, questions: QuestionRouter) {
    this.#questions = questions;
    this.#connected = connected;
    this.#options = options;
    this.subscriptions = new Subscriptions(connected.client, options.entry.timeoutMs);
    connected.client.onclose = () => this.#retire(this.#exitReport ?? "The connection was closed.");
  }

  get isOpen(): boolean {
    const { transport } = this.#connected;
    return this.#isOpen && !(transport instanceof StdioTransport && transport.hasExited);
  }

  get isIdle(): boolean {
    return this.#activeCalls.size === 0;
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
    return `${this.#connected.mode.transport}, ${this.#client.getNegotiatedProtocolVersion()}`;
  }

  get about(): ServerAbout {
    return aboutOf(this.#client);
  }

  async listTools(warn: (message: string) => void): Promise<ListedTool[]> {
    const { entry } = this.#options;
    const options = { timeout: entry.startTimeoutMs };
    const page = (cursor?: string): Promise<JsonObject> =>
      this.#client.send("tools/list", cursor === undefined ? {} : { cursor }, options);
    try {
      const tools = await readToolList(
        page,
        warn,
        "registered" in entry ? REGISTERED_LIST_BYTES_MAX : undefined,
      );
      if (!this.#client.isModern || entry.transport === "stdio") return tools;
      return tools.filter(({ name, inputSchema }) => {
        const isValid = hasValidHeaderMarks(inputSchema);
        if (!isValid)
          warn(`The tool ${name.slice(0, 100)} was left out: an x-mcp-header in it is not valid.`);
        return isValid;
      });
    } catch (error) {
      if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
        throw new NoAnswerError(`It did not list its tools within ${options.timeout} ms (startTimeoutMs).`);
      }
      // Some servers have tools and forget to say so, which is why all are asked.
      if (error instanceof ProtocolError && !this.#client.getServerCapabilities()?.tools) return [];
      throw this.#exitReport && !this.isOpen ? new Error(this.#exitReport) : error;
    }
  }

  /** Never rejects. */
  async call(call: ToolCall, asTask: boolean): Promise<Attempt> {
    if (call.signal.aborted) return CANCELLED_UNSENT;
    if (!this.isOpen) return { kind: "rejected", reason: this.#exitReport ?? "The connection was closed." };
    const active = new ActiveCall(call, this.#options.entry);
    this.#activeCalls.add(active);
    const noteEnd = this.#questions.track(active);
    try {
      return await currentCall.run(active, () => this.#send(active, asTask));
    } finally {
      noteEnd(!active.signal.aborted);
      active.settle();
      this.#activeCalls.delete(active);
      if (!this.#isOpen && this.#activeCalls.size === 0) void this.close();
    }
  }

  /** Any request but a tool's call. A question that it leads to is cancelled, since no run can put it to a person. */
  async request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const noteEnd = this.#questions.track();
    let isAnswered = true;
    try {
      return await this.#client.send(method, params, { signal, timeout: this.#options.entry.timeoutMs });
    } catch (error) {
      isAnswered = error instanceof ProtocolError;
      throw error;
    } finally {
      noteEnd(isAnswered);
    }
  }

  /** Takes no more calls, and closes once the active ones have their answers. */
  retire(): void {
    this.#isOpen = false;
    if (this.#activeCalls.size === 0) void this.close();
  }

  close(): Promise<void> {
    return this.#end(() => this.#terminate());
  }

  /** Closes this end only, so that a session with a handle can be picked up again. */
  detach(): Promise<void> {
    return this.#end(() => this.#connected.transport.close());
  }

  #end(how: () => Promise<void>): Promise<void> {
    this.#isOpen = false;
    if (!this.#isClosing) {
      this.#isClosing = true;
      void currentCall.exit(how).then(this.#closed.resolve, () => this.#closed.resolve());
    }
    return this.closed;
  }

  get #client(): UpstreamClient {
    return this.#connected.client;
  }

  get #exitReport(): string | undefined {
    const { transport } = this.#connected;
    return transport instanceof StdioTransport && transport.hasExited ? transport.exitReport : undefined;
  }

  #retire(problem?: string): void {
    const wasOpen = this.#isOpen;
    // After a turn of the loop, so that a reply which came with the last of the output still counts.
    if (problem !== undefined)
      setImmediate(() => this.#activeCalls.forEach((active) => active.giveUp(problem)));
    this.retire();
    if (wasOpen) this.#options.onLost?.(problem);
  }

  async #terminate(): Promise<void> {
    const { transport } = this.#connected;
    if (transport instanceof StreamableHTTPClientTransport)
      await within(
        transport.terminateSession().catch(() => {}),
        TERMINATE_TIMEOUT_MS,
      );
    await transport.close();
  }

  /** The 2026 revision tells of changes only to those who ask. */
  async #subscribe(): Promise<void> {
    const client = this.#client;
    const { onToolsChanged, entry, signal } = this.#options;
    const { tools, resources, prompts } = client.getServerCapabilities() ?? {};
    const filter = {
      ...(tools?.listChanged && { toolsListChanged: true }),
      ...(resources?.listChanged && { resourcesListChanged: true }),
      ...(prompts?.listChanged && { promptsListChanged: true }),
    };
    if (!onToolsChanged || !client.isModern || Object.keys(filter).length === 0) return;
    try {
      const subscription = await client.listen(filter, { timeout: entry.startTimeoutMs, signal });
      void subscription.closed.then(() => this.#retire(this.#exitReport));
    } catch {
      // The tools are still listed again from time to time.
    }
  }

  #callAskedAbout({ _meta }: JsonObject): ActiveCall | undefined {
    const { taskId } = membersOf(membersOf(_meta)[RELATED_TASK_META_KEY]);
    const own =
      [...this.#activeCalls].find((one) => taskId !== undefined && one.taskId === taskId) ??
      currentCall.getStore();
    return own && this.#activeCalls.has(own) ? own : undefined;
  }

  async #send(active: ActiveCall, asTask: boolean): Promise<Attempt> {
    const { valueBytes, name, throttle, entry } = this.#options;
    const target = { name, client: this.#client, throttle, timeoutMs: entry.timeoutMs };
    try {
      const reply = await exchange(target, active, asTask);
      await giveWayIfLarge(reply);
      return resultOf(reply, active.call, valueBytes);
    } catch (error) {
      const result = this.#failure(active, error);
      if (!active.hasBegun || result.kind === "unknown") return result;
      // The tool may have done part of its work, so starting afresh is not known to be safe.
      if (result.kind === "url_elicitation") return urlElicitationError(result);
      return "reason" in result ? { kind: "unknown", reason: result.reason } : result;
    }
  }

  #failure(active: ActiveCall, error: unknown): Attempt {
    if (active.signal.aborted) return { kind: "unknown", reason: String(active.signal.reason) };
    const { transport, mode } = this.#connected;
    const result = resultOfFailure(error, this.#options.valueBytes);
    if (isSessionGone(error) && (transport.sessionId !== undefined || mode.transport === "sse")) {
      this.#retire();
      return { kind: "rejected", reason: "The server no longer knows the session." };
    }
    // Only the code tells a resource that does not exist from one that could not be read.
    const { code } = (error instanceof HttpStatusError ? error.rpcError : (error as ProtocolError)) ?? {};
    if (active.call.tool.isMethod && result.kind === "error" && !result.limit && typeof code === "number")
      return { ...result, details: { code, data: result.details ?? null } };
    if (error instanceof NotSentError && mode.transport !== "stdio")
      this.#options.onUnreachable?.(error.message);
    return result.kind === "unknown" ? { ...result, reason: this.#exitReport ?? result.reason } : result;
  }
}
