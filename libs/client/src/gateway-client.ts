import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type {
  Answer,
  CapabilityView,
  ChangeNotice,
  ChatProgress,
  ChatReply,
  ChatRequest,
  CheckedPlan,
  Command,
  Completion,
  CompletionRequest,
  ContentListRequest,
  ContentPage,
  ContentRead,
  ContentReadRequest,
  ConversationPage,
  ConversationView,
  DirectoryEntry,
  DiscoverRequest,
  Discovery,
  EventPage,
  ExportedRun,
  ExposedCall,
  ExposedCallRequest,
  ForkRequest,
  Inbox,
  learnerQueries,
  ModelListing,
  NumberedEvent,
  OwnRun,
  PlanRequest,
  PlanVersions,
  Preview,
  Principal,
  ProgressRequest,
  ReplayReport,
  RequestOf,
  Role,
  RunChange,
  RunFilter,
  RunPage,
  RunProgress,
  RunRequest,
  RunSearches,
  RunView,
  StateView,
  ToolListing,
  Trace,
} from "@reprise/contracts";
import { pathProblem } from "@reprise/util/request-path";
import { UsageError } from "@reprise/util/usage-error";
import { parseJson } from "@reprise/util/json";
import { chunksOf, jsonOf, type RequestOptions, send } from "./transport.ts";

interface GatewayAddress {
  readonly url: string;
  readonly key: string;
  /** Acts with no more than this role, whatever the key has. */
  readonly role?: Role;
}

export interface WaitOptions {
  /** Holds the reply until the run is no longer running, for at most this long. */
  readonly waitMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface SubmitOptions extends WaitOptions {
  readonly idempotencyKey?: string | undefined;
}

export interface RunWaitOptions extends WaitOptions {
  /** `ended` also waits through decisions and pauses. */
  readonly until?: "idle" | "ended" | undefined;
  /** Also waits for as long as this decision is open. */
  readonly past?: string | undefined;
}

interface FollowOptions {
  /** The index of the last event that the caller has. */
  readonly after?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** The gateway decodes it, so a key may be any text and still be a valid header. */
function idempotencyHeader(key: string | undefined): RequestOptions["headers"] {
  return key === undefined ? undefined : { "idempotency-key": encodeURI(key.toWellFormed()) };
}

const chatPath = (conversation: string): string => `/v1/chat/${encodeURIComponent(conversation)}`;
const runPath = (run: string): string => `/v1/runs/${encodeURIComponent(run)}`;
const decisionPath = (run: string, decision: string): string =>
  `${runPath(run)}/decisions/${encodeURIComponent(decision)}`;
const waiting = ({ waitMs, signal }: WaitOptions): RequestOptions => ({ query: { wait: waitMs }, signal });

/** The gateway's HTTP interface. A refusal is thrown as `RefusedError`, and no answer as `UnreachableError`. */
export class GatewayClient {
  readonly url: string;
  readonly #address: GatewayAddress;

  constructor(address: GatewayAddress) {
    this.url = address.url.replace(/\/+$/, "");
    this.#address = address;
  }

  withRole(role: Role): GatewayClient {
    return new GatewayClient({ ...this.#address, role });
  }

  /** Any route. Gives the parsed reply, or nothing if it has no body. */
  async request<Reply>(method: string, path: string, options: RequestOptions = {}): Promise<Reply> {
    return (await jsonOf(await this.#send(method, path, options), this.url, options.signal)) as Reply;
  }

  submit(body: RunRequest, options: SubmitOptions = {}): Promise<RunView> {
    const headers = idempotencyHeader(options.idempotencyKey);
    return this.request("POST", "/v1/runs", { ...waiting(options), headers, body });
  }

  run(run: string, { waitMs, until, past, signal }: RunWaitOptions = {}): Promise<RunView> {
    return this.request("GET", runPath(run), { query: { wait: waitMs, until, past }, signal });
  }

  /** Newest first. */
  runs(query: RunFilter & { cursor?: string; limit?: number } = {}): Promise<RunPage> {
    return this.request("GET", "/v1/runs", { query });
  }

  /** The open decisions of all runs, oldest first. */
  inbox(query: { limit?: number } = {}): Promise<Inbox> {
    return this.request("GET", "/v1/decisions", { query });
  }

  /** Changes to the tenant's runs, as they happen. The first item is empty, and says that the stream has begun. */
  activity(options: Pick<FollowOptions, "signal"> = {}): AsyncGenerator<Partial<RunChange>> {
    return this.#stream("/v1/activity", options);
  }

  decide(run: string, decision: string, body: Answer, options: WaitOptions = {}): Promise<RunView> {
    return this.request("POST", decisionPath(run, decision), { ...waiting(options), body });
  }

  /** The gated calls that would follow an approval's own. `decide` takes its id as `preview`. */
  preview(run: string, decision: string, { signal }: Pick<WaitOptions, "signal"> = {}): Promise<Preview> {
    return this.request("POST", `${decisionPath(run, decision)}/preview`, { signal });
  }

  /** All the writes that a program would make, and the error that it would meet. It sends none. */
  dryRun(body: RunRequest, { signal }: Pick<WaitOptions, "signal"> = {}): Promise<Preview> {
    return this.request("POST", "/v1/previews", { body, signal });
  }

  command(run: string, body: Command, options: WaitOptions = {}): Promise<RunView> {
    return this.request("POST", `${runPath(run)}/commands`, { ...waiting(options), body });
  }

  fork(run: string, body: ForkRequest, options: WaitOptions = {}): Promise<RunView> {
    return this.request("POST", `${runPath(run)}/fork`, { ...waiting(options), body });
  }

  events(run: string, query: { after?: number; limit?: number } = {}): Promise<EventPage> {
    return this.request("GET", `${runPath(run)}/events`, { query });
  }

  /**
   * The run's events after the index `after`, as they happen. It finishes when the run ends, or when the gateway
   * stops: without a `run.ended` event, follow again from the last index.
   */
  follow(run: string, options: FollowOptions = {}): AsyncGenerator<NumberedEvent> {
    return this.#stream(`${runPath(run)}/events`, options);
  }

  trace(run: string): Promise<Trace> {
    return this.request("GET", `${runPath(run)}/trace`);
  }

  state(run: string): Promise<StateView> {
    return this.request("GET", `${runPath(run)}/state`);
  }

  searches(run: string): Promise<RunSearches> {
    return this.request("GET", `${runPath(run)}/searches`);
  }

  planVersions(run: string): Promise<PlanVersions> {
    return this.request("GET", `${runPath(run)}/plans`);
  }

  /** Compiles and runs nothing. A program that cannot run is refused as `invalid_program`. */
  plan(body: PlanRequest): Promise<CheckedPlan> {
    return this.request("POST", "/v1/plans", { body });
  }

  replay(run: string, body: { until?: number } = {}): Promise<ReplayReport> {
    return this.request("POST", `${runPath(run)}/replay`, { body });
  }

  /** Replays a run that `readExport` gave. */
  replayExported({ batches }: ExportedRun, { until }: { until?: number } = {}): Promise<ReplayReport> {
    return this.request("POST", "/v1/replays", { body: { batches, until } });
  }

  /** The bytes of an export file that holds one run. */
  exportRun(run: string): Promise<Readable> {
    return this.#send("GET", `${runPath(run)}/export`, {});
  }

  /** The bytes of an export file of the runs submitted in a period. Each end is an ISO 8601 date or epoch ms. */
  exportRuns(query: { from?: string | number; to?: string | number } = {}): Promise<Readable> {
    return this.#send("GET", "/v1/export", { query });
  }

  discover(body: DiscoverRequest): Promise<Discovery> {
    return this.request("POST", "/v1/discover", { body });
  }

  saveCapability(
    body: Omit<RequestOf<typeof learnerQueries.saveCapability>, "tenant" | "isByPerson">,
  ): Promise<CapabilityView> {
    return this.request("POST", "/v1/capabilities", { body });
  }

  models(): Promise<ModelListing> {
    return this.request("GET", "/v1/models");
  }

  /** Without `waitMs`, it waits until the reply is final or needs a decision. */
  chat(body: ChatRequest, options: SubmitOptions = {}): Promise<ChatReply> {
    const headers = idempotencyHeader(options.idempotencyKey);
    return this.request("POST", "/v1/chat", { ...waiting(options), headers, body });
  }

  chatReply(
    { conversation, message }: Pick<ChatReply, "conversation" | "message">,
    { waitMs, until, signal }: Omit<RunWaitOptions, "past"> = {},
  ): Promise<ChatReply> {
    const path = `${chatPath(conversation)}/messages/${encodeURIComponent(message)}`;
    return this.request("GET", path, { query: { wait: waitMs, until }, signal });
  }

  stopChat({ conversation, message }: Pick<ChatReply, "conversation" | "message">): Promise<ChatReply> {
    return this.request("POST", `${chatPath(conversation)}/messages/${encodeURIComponent(message)}/stop`);
  }

  /** It finishes when every message has its reply, or when the gateway stops. */
  followChat(conversation: string, options: FollowOptions = {}): AsyncGenerator<ChatProgress> {
    return this.#stream(`${chatPath(conversation)}/events`, options);
  }

  conversation(id: string): Promise<ConversationView> {
    return this.request("GET", chatPath(id));
  }

  /** Newest first. */
  conversations(query: { cursor?: string; limit?: number } = {}): Promise<ConversationPage> {
    return this.request("GET", "/v1/chat", { query });
  }

  deleteConversation(id: string): Promise<{ id: string }> {
    return this.request("DELETE", chatPath(id));
  }

  /** Whom the key stands for. */
  me(): Promise<Principal> {
    return this.request("GET", "/v1/me");
  }

  tools(): Promise<ToolListing> {
    return this.request("GET", "/v1/tools");
  }

  /** The servers that the key may use. */
  async directory(): Promise<DirectoryEntry[]> {
    return (await this.request<{ servers: DirectoryEntry[] }>("GET", "/v1/directory")).servers;
  }

  callExposed(body: ExposedCallRequest, options: SubmitOptions = {}): Promise<ExposedCall> {
    const headers = idempotencyHeader(options.idempotencyKey);
    return this.request("POST", "/v1/exposed-calls", { ...waiting(options), headers, body });
  }

  /** Only a run that this key started. */
  collect(run: string, options: WaitOptions = {}): Promise<OwnRun> {
    return this.request("POST", `${runPath(run)}/collect`, waiting(options));
  }

  /** It finishes when the run ends, or when the gateway stops. */
  progress(request: ProgressRequest, signal: AbortSignal): AsyncIterable<RunProgress> {
    return this.#stream("/v1/progress", { signal }, request);
  }

  listContent(body: ContentListRequest): Promise<ContentPage> {
    return this.request("POST", "/v1/content/list", { body });
  }

  readContent(body: ContentReadRequest, options: WaitOptions = {}): Promise<ContentRead> {
    return this.request("POST", "/v1/content/read", { ...waiting(options), body });
  }

  complete(body: CompletionRequest): Promise<Completion> {
    return this.request("POST", "/v1/content/complete", { body });
  }

  async subscribe(uri: string): Promise<void> {
    await this.request("POST", "/v1/content/subscribe", { body: { uri } });
  }

  /** It finishes when the gateway stops. */
  notices(uris: readonly string[], signal: AbortSignal): AsyncIterable<ChangeNotice> {
    return this.#stream("/v1/content/notices", { signal }, { uris });
  }

  async *#stream<Item>(path: string, { after, signal }: FollowOptions, body?: object): AsyncGenerator<Item> {
    const { createParser } = await import("eventsource-parser");
    const headers = { accept: "text/event-stream" };
    const response = await this.#send(body ? "POST" : "GET", path, {
      query: { after },
      headers,
      body,
      signal,
    });
    const parsed: Item[] = [];
    const parser = createParser({ onEvent: ({ data }) => parsed.push(parseJson(data) as Item) });
    for await (const chunk of chunksOf(response, this.url, signal)) {
      parser.feed(chunk);
      yield* parsed.splice(0);
    }
  }

  #send(method: string, path: string, options: RequestOptions): Promise<IncomingMessage> {
    const problem = pathProblem(path);
    if (problem) return Promise.reject(new UsageError(problem));
    const { key, role } = this.#address;
    const headers = {
      authorization: `Bearer ${key}`,
      ...(role && { "reprise-role": role }),
      ...options.headers,
    };
    return send(method, new URL(this.url + path), { ...options, headers });
  }
}
