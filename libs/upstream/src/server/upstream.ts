import { setMaxListeners } from "node:events";
import type { ServerEntry } from "@reprise/config";
import type { ChangeNotice } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import type { JsonObject } from "@reprise/util/json";
import { proxyPasswords } from "@reprise/util/proxy";
import { unlessAborted } from "@reprise/util/waiting";
import { forRuntime, messageBytesFor } from "../call/call-value.ts";
import {
  type Attempt,
  type ToolCall,
  type CallResult,
  CANCELLED_UNSENT,
  type UrlElicitationRequired,
} from "../call/call.ts";
import { confirmUrls, urlElicitationError } from "../call/elicitation.ts";
import type { AddressGuard } from "../network/address-guard.ts";
import { type Fetch, HttpClient } from "../network/http-client.ts";
import { Authorizer, usesOAuth } from "../oauth/authorizer.ts";
import { addressOf } from "../oauth/credentials.ts";
import { CredentialsError, HttpStatusError } from "../protocol/errors.ts";
import { Redactor } from "../secrets/redactor.ts";
import type { Vault } from "../secrets/vault.ts";
import { type RunSessionRef, RunSessions, SessionLostError } from "../session/run-sessions.ts";
import type { UpstreamSession, UpstreamSessionOptions } from "../session/session.ts";
import { type ServerState, type SessionHooks, Supervisor } from "../session/supervisor.ts";
import { Throttle } from "../throttle/throttle.ts";

const CALLS_REFUSED = "It lists its tools, but refused the last call with HTTP 401. Check its credentials.";
const PROBLEM_CHARS_MAX = 1500;
/** A person may confirm a page before they are really done with it. */
const URL_ELICITATIONS_MAX = 3;
const CHANGE_DELAY_MS = 50;
/** Each new list is written to the log, which a tenant's server must not be able to flood. */
const REGISTERED_CHANGE_DELAY_MS = 2000;

export interface UpstreamOptions {
  readonly name: string;
  readonly entry: ServerEntry;
  readonly valueBytes: number;
  /** How long a run's session with a stateful server is kept unused. */
  readonly sessionIdleMs: number;
  /** The tenant's OAuth tokens. */
  readonly vault: Vault;
  /** Whose sign-in it uses. Without one, a server whose entry has `perPerson` is only for listing. */
  readonly person?: string | undefined;
  /** What a person should run if it needs a sign-in. */
  readonly signInCommand?: string | undefined;
  readonly guard?: AddressGuard | undefined;
  /** Nothing is opened until this settles. */
  readonly startsAfter?: Promise<unknown> | undefined;
  onState(state: ServerState): void;
  /** The server says that a resource, or its list of resources or prompts, has changed. */
  readonly onNotice?: ((notice: ChangeNotice) => void) | undefined;
  warn(message: string): void;
}

/**
 * One tenant's connection to one server. Nothing that it gives out holds the entry's secrets, bar what a server of the
 * configuration file puts in a tool's definition, value or question.
 */
export class Upstream {
  readonly #options: UpstreamOptions;
  readonly #redactor: Redactor;
  readonly #http: HttpClient;
  readonly #authorizer: Authorizer | undefined;
  readonly #throttle: Throttle;
  readonly #supervisor: Supervisor;
  readonly #runSessions: RunSessions | undefined;
  readonly #sessions = new Set<UpstreamSession>();
  readonly #calls = new Set<Promise<unknown>>();
  readonly #stopping = new AbortController();
  /** The tools that can be called only as tasks, once the server has been listed. */
  #taskTools: ReadonlySet<string> | undefined;
  #state: ServerState | undefined;
  /** Set from a call that is refused for its credentials until one is answered. Some servers list tools for anyone. */
  #refusesCalls = false;

  /** Connects to nothing until it is listed or called. */
  constructor(options: UpstreamOptions) {
    const { name, entry, valueBytes, vault, person, guard } = options;
    const registered = entry.transport === "stdio" ? undefined : entry.registered;
    this.#options = options;
    this.#redactor = new Redactor([...entry.secrets, ...proxyPasswords()], registered?.credentials);
    this.#http = new HttpClient({ messageBytesMax: messageBytesFor(valueBytes), guard });
    this.#authorizer = usesOAuth(entry)
      ? new Authorizer(
          { name, entry, vault, person },
          this.#http.fetch,
          this.#redactor,
          options.signInCommand,
        )
      : undefined;
    this.#throttle = new Throttle(entry.concurrency, this.#stopping.signal);
    this.#runSessions = entry.stateful
      ? new RunSessions({
          name,
          handles:
            entry.transport === "http" ? { vault: vault.unrotated(), address: addressOf(entry) } : undefined,
          idleMs: options.sessionIdleMs,
          open: async (handle) => {
            if (entry.transport === "stdio") return this.#supervisor.listThrough(await this.#open({}));
            if (!this.#taskTools) await this.refresh();
            return this.#open({ handle });
          },
        })
      : undefined;
    this.#supervisor = new Supervisor({
      open: (hooks) => this.#open({ ...hooks, onNotice: options.onNotice }),
      onState: (state) => this.#report(state),
      warn: (message) => options.warn(this.#clean(message)),
      keepsSession: !entry.stateful,
      isCostlyToStart: entry.transport === "stdio",
      changeDelayMs: registered ? REGISTERED_CHANGE_DELAY_MS : CHANGE_DELAY_MS,
      idleMs: entry.transport === "stdio" ? entry.idleTimeoutMs : 0,
      isInUse: () => this.#calls.size > 0 || (entry.stateful && this.#sessions.size > 0),
    });
    setMaxListeners(0, this.#stopping.signal);
  }

  get needsSignIn(): boolean {
    return this.#authorizer?.needsSignIn ?? false;
  }

  /** Lists the tools now, and keeps them listed from then on. Never rejects: the outcome goes to `onState`. */
  refresh({ afterChange = false } = {}): Promise<void> {
    return afterChange ? this.#supervisor.refreshAfterChange() : this.#supervisor.refresh();
  }

  /** The tool runs once at most. Never rejects unless `beforeSend` does. */
  async call(wanted: ToolCall, use: RunSessionRef): Promise<CallResult> {
    const call: ToolCall = {
      ...wanted,
      run: use.run,
      ask: (question) => wanted.ask(this.#redactor.content(question)),
      onProgress: ({ message, ...figures }) =>
        wanted.onProgress?.({ ...figures, message: message && this.#redactor.text(message) }),
    };
    const calling = this.#runSessions
      ? this.#runSessions.inTurn(use, call.signal, (session) => this.#withUrlElicitation(call, session))
      : this.#withUrlElicitation(call, () => this.#supervisor.session());
    const result = await this.#track(calling);
    if (result.kind === "value" || result.kind === "error") {
      this.#supervisor.noteSuccess();
      this.#setRefusesCalls(false);
    }
    if (result.kind === "unknown" && !call.signal.aborted) this.#supervisor.noteTimeout();
    return forRuntime(this.#withoutSecrets(result), call.runtime);
  }

  /**
   * Sends any request but a tool's call, starting the server if need be. A stateful server gets a session for this
   * request alone. Rejects with the reason, and with the server's `code` if it gave one.
   */
  async request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    return this.#redactor.content(await this.#outsideRuns(this.#request(method, params, signal)));
  }

  /** Starts or renews the lease of a subscription to a resource. It rejects as `request` does. */
  subscribe(uri: string): Promise<void> {
    const subscribing = async (): Promise<void> => {
      await this.#authorizer?.prepare();
      await (await this.#supervisor.session()).subscriptions.renew(uri);
    };
    return this.#outsideRuns(subscribing());
  }

  holdsSessionOf(run: string): boolean {
    return this.#runSessions?.has(run) ?? false;
  }

  async endRun(run: string): Promise<void> {
    await this.#runSessions?.end(run);
  }

  /** Closes once the active calls have their outcomes, since cutting a write off would put it in doubt. */
  async retire({ afterSessions = false } = {}): Promise<void> {
    if (afterSessions) await this.#runSessions?.untilEmpty();
    while (this.#calls.size > 0) await Promise.allSettled(this.#calls);
    await this.close();
  }

  async close(): Promise<void> {
    this.#stopping.abort();

    await Promise.all([this.#supervisor.stop(), this.#runSessions?.close(), this.#authorizer?.settled()]);
    await Promise.all([...this.#sessions].map((session) => session.close()));
    this.#http.close();
  }

  async #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#calls.add(work);
    try {
      return await work;
    } finally {
      this.#calls.delete(work);
      this.#supervisor.noteUse();
    }
  }

  async #outsideRuns<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return await this.#track(work);
    } catch (error) {
      const { code } =
        (error instanceof HttpStatusError ? error.rpcError : (error as { code?: unknown })) ?? {};
      throw Object.assign(new Error(this.#clean(messageOf(error))), { code });
    }
  }

  async #request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const { stateful, maxTimeoutMs } = this.#options.entry;
    if (!(await this.#throttle.enter({ deadline: performance.now() + maxTimeoutMs, signal })))
      throw new Error(signal.aborted ? "The request was cancelled." : this.#throttle.problem);
    let session: UpstreamSession | undefined;
    try {
      await this.#authorizer?.prepare();
      session = await (stateful ? this.#open({}) : this.#supervisor.session());
      return await session.request(method, params, signal);
    } finally {
      this.#throttle.leave();
      if (stateful) void session?.close();
    }
  }

  #setRefusesCalls(refusesCalls: boolean): void {
    if (refusesCalls === this.#refusesCalls) return;
    this.#refusesCalls = refusesCalls;
    if (this.#state?.status === "up") this.#report(this.#state);
  }

  #report(state: ServerState): void {
    this.#state = state;
    const { onState } = this.#options;
    if (state.status === "idle") return onState(state);
    if (state.status === "down") return onState({ ...state, problem: this.#clean(state.problem) });
    const tools = this.#redactor.content(state.tools);
    this.#taskTools = new Set(tools.filter(({ needsTask }) => needsTask).map(({ name }) => name));
    const about = this.#redactor.json(state.about as JsonObject) as typeof state.about;
    onState({ ...state, tools, about, problem: this.#refusesCalls ? CALLS_REFUSED : undefined });
  }

  async #open(
    hooks: SessionHooks & Pick<UpstreamSessionOptions, "handle" | "onNotice">,
  ): Promise<UpstreamSession> {
    const { name, entry, valueBytes } = this.#options;
    // The SDK takes a noticeable time to load, and a gateway with no servers never needs it.
    const [{ UpstreamSession }] = await Promise.all([
      import("../session/session.ts"),
      this.#authorizer?.prepare(),
      this.#options.startsAfter,
    ]);
    const session = await UpstreamSession.open({
      ...hooks,
      name,
      entry,
      valueBytes,
      messageBytesMax: messageBytesFor(valueBytes),
      redactor: this.#redactor,
      fetch: this.#fetch,
      authorizer: this.#authorizer,
      throttle: this.#throttle,
      signal: this.#stopping.signal,
    });
    this.#sessions.add(session);
    void session.closed.then(() => this.#sessions.delete(session));
    if (this.#stopping.signal.aborted) void session.close();
    return session;
  }

  readonly #fetch: Fetch = async (url, init) => {
    const response = await this.#http.fetch(url, init);
    const isRefused = response.status === 401 || response.status === 403;
    // Some servers refuse every stream of notices, whatever the credentials.
    if (isRefused && init?.method === "POST") this.#supervisor.noteRefusal();
    return response;
  };

  /** No slot is held while a person is away at a web page. */
  async #withUrlElicitation(call: ToolCall, session: () => Promise<UpstreamSession>): Promise<CallResult> {
    for (let visits = 0; ; visits += 1) {
      const result = await this.#inSlot(call, session);
      if (result.kind !== "url_elicitation") return result;
      if (visits === URL_ELICITATIONS_MAX || !(await confirmUrls(this.#options.name, result, call)))
        return urlElicitationError(result);
    }
  }

  async #inSlot(
    call: ToolCall,
    session: () => Promise<UpstreamSession>,
  ): Promise<CallResult | UrlElicitationRequired> {
    const { signal, whileWaiting } = call;
    const deadline = performance.now() + this.#options.entry.maxTimeoutMs;
    if (!(await this.#throttle.enter({ deadline, signal, check: whileWaiting }))) {
      if (signal.aborted) return CANCELLED_UNSENT;
      return { kind: "unsent", reason: this.#throttle.problem, retry: "useless" };
    }
    try {
      const first = await this.#attempt(call, session);
      if (first.kind !== "rejected") return first;
      const second = await this.#attempt(call, session);
      if (second.kind !== "rejected") return second;
      if (second.isUnauthorized) this.#setRefusesCalls(true);
      return { kind: "unsent", reason: second.reason };
    } finally {
      this.#throttle.leave();
    }
  }

  async #attempt(call: ToolCall, open: () => Promise<UpstreamSession>): Promise<Attempt> {
    let session: UpstreamSession | undefined;
    try {
      const prepared = this.#authorizer?.prepare();
      session = await unlessAborted(prepared ? prepared.then(open) : open(), call.signal);
    } catch (error) {
      if (error instanceof CredentialsError) return error.result;
      if (error instanceof SessionLostError) return { kind: "error", message: error.message };
      return this.#heldBack() ?? { kind: "unsent", reason: messageOf(error) };
    }
    if (!session) return CANCELLED_UNSENT;
    await call.beforeSend();
    return this.#heldBack() ?? session.call(call, this.#taskTools?.has(call.tool.name) ?? false);
  }

  /** The server may have asked for a pause since the call got its slot. */
  #heldBack(): CallResult | undefined {
    const { isPaused, problem } = this.#throttle;
    return isPaused ? { kind: "unsent", reason: problem, retry: "after_pause" } : undefined;
  }

  #clean(text: string): string {
    const clean = this.#redactor.text(text);
    return clean.length > PROBLEM_CHARS_MAX ? `${clean.slice(0, PROBLEM_CHARS_MAX)}…` : clean;
  }

  #withoutSecrets(result: CallResult): CallResult {
    if (result.kind === "value") return { ...result, value: this.#redactor.content(result.value) };
    if (result.kind !== "error")
      return { ...result, reason: `${this.#options.name}: ${this.#clean(result.reason)}` };
    const { details, whole, ...rest } = result;
    const cleaned = details === undefined ? undefined : this.#redactor.json(details);
    return {
      ...rest,
      message: this.#redactor.text(result.message),
      ...(cleaned !== undefined && { details: cleaned }),
      ...(whole !== undefined && { whole: this.#redactor.json(whole) }),
    };
  }
}
