import { setTimeout as sleep } from "node:timers/promises";
import { RefusedError } from "@reprise/contracts";
import {
  ErrorCode,
  Events,
  headers,
  type JetStreamManager,
  type Msg,
  type MsgHdrs,
  type NatsConnection,
  NatsError,
} from "nats";
import pLimit, { type LimitFunction } from "p-limit";
import { type FaultLog, PROCESS_WARNINGS } from "../../port/faults.ts";
import { connectClient, inboxPrefixOf } from "./connect.ts";
import type { JetStreamOptions } from "./options.ts";

const REPLY_TIMEOUT_MS = 2_000;
const RETRY_FOR_MS = 15_000;
const RETRY_PAUSE_MS = 50;
const FLUSH_TIMEOUT_MS = 1_000;
const SEND_DELAY_MS = 5;
const GETS_AT_ONCE = 64;

export const API_ERRORS = {
  accountFull: 10_002,
  temporarilyUnavailable: 10_008,
  noConsumer: 10_014,
  serverFull: 10_023,
  noMessage: 10_037,
  sequenceNotFound: 10_043,
  insufficientStorage: 10_047,
  deleteFailed: 10_057,
  streamNameInUse: 10_058,
  noStream: 10_059,
  wrongLastSequence: 10_071,
  /** On a cluster, while a message with the same id is being replicated. */
  duplicateInFlight: 10_158,
  /** From 2.11, while another append to the subject is being replicated. */
  wrongLastSequenceInFlight: 10_164,
} as const;

export type Headers = Readonly<Record<string, string>>;

export interface Subscribed {
  drop(): void;
  /** Ends it after the messages that are already on their way. */
  drain(): Promise<void>;
}

export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly code: number;

  constructor({ err_code: code = 0, description }: { err_code?: number; description: string }) {
    super(`JetStream refused: ${description} (${code}).`);
    this.code = code;
  }
}

export function isApiError(error: unknown, ...codes: number[]): error is ApiError {
  return error instanceof ApiError && codes.includes(error.code);
}

export function toMsgHeaders(fields: Headers): MsgHdrs | undefined {
  const entries = Object.entries(fields);
  if (entries.length === 0) return undefined;
  const result = headers();
  for (const [name, value] of entries) result.set(name, value);
  return result;
}

function isTransient(error: unknown): boolean {
  if (isApiError(error, API_ERRORS.temporarilyUnavailable)) return true;
  const codes: string[] = [ErrorCode.Timeout, ErrorCode.NoResponders, ErrorCode.Disconnect];
  return error instanceof NatsError && codes.includes(error.code);
}

/** The client, and requests to JetStream that outlast a restart or an election. */
export class Connection {
  readonly client: NatsConnection;
  readonly log: FaultLog;
  readonly inboxPrefix: string;
  /** Of the server that it first reached. */
  readonly serverVersion: string;
  /** A reply to a get may be 700 kB, and the server drops a client for which 64 MB are waiting. */
  readonly limitGets: LimitFunction = pLimit(GETS_AT_ONCE);
  readonly #manager: JetStreamManager;
  readonly #retryForMs: number;
  readonly #reconnectListeners = new Set<() => void>();
  readonly #closing = new AbortController();
  readonly #delayed = new Map<string, { subject: string; data: string }>();
  #delayTimer: NodeJS.Timeout | undefined;
  #isConnected = true;

  static async open(options: JetStreamOptions): Promise<Connection> {
    const client = await connectClient(options);
    const manager = await client.jetstreamManager({ checkAPI: false, timeout: REPLY_TIMEOUT_MS });
    return new Connection(client, manager, options);
  }

  private constructor(client: NatsConnection, manager: JetStreamManager, options: JetStreamOptions) {
    this.client = client;
    this.inboxPrefix = inboxPrefixOf(options);
    this.#manager = manager;
    this.log = options.logger ?? PROCESS_WARNINGS;
    this.serverVersion = client.info?.version ?? "";
    this.#retryForMs = options.retryForMs ?? RETRY_FOR_MS;
    void this.#watch();
  }

  get isConnected(): boolean {
    return this.#isConnected && !this.isClosed;
  }

  get isClosed(): boolean {
    return this.#closing.signal.aborted || this.client.isClosed();
  }

  /** Returns the way to stop listening. */
  onReconnect(listener: () => void): () => void {
    this.#reconnectListeners.add(listener);
    return () => this.#reconnectListeners.delete(listener);
  }

  /** Calls `work` again and again, with a pause between, until the connection closes or the result is called. */
  repeat(pauseMs: number, work: () => void | Promise<void>): () => void {
    const stopping = new AbortController();
    const signal = AbortSignal.any([stopping.signal, this.#closing.signal]);
    const loop = async (): Promise<void> => {
      while (await sleep(pauseMs, true, { signal, ref: false }).catch(() => false)) {
        if (this.isConnected) await Promise.try(work).catch((error: unknown) => this.report(error));
      }
    };
    void loop();
    return () => stopping.abort();
  }

  /** For a failure of background work that will be tried again. */
  report(error: unknown): void {
    if (this.isConnected) this.log.warn({ err: error }, "Background work on JetStream failed.");
  }

  /** Sends without waiting. While the server is away the message is lost. */
  send(
    subject: string,
    data: Uint8Array | string,
    options: { reply?: string; headers?: Headers } = {},
  ): void {
    if (!this.isConnected) return;
    this.client.publish(subject, data, {
      reply: options.reply,
      headers: toMsgHeaders(options.headers ?? {}),
    });
  }

  /** A write to the socket costs more than the message, so this one shares the next request's. */
  sendWithNextRequest(subject: string, data: string): void {
    this.#delayed.set(`${subject} ${data}`, { subject, data });
    this.#delayTimer ??= setTimeout(() => this.#sendDelayed(), SEND_DELAY_MS);
  }

  #sendDelayed(): void {
    clearTimeout(this.#delayTimer);
    this.#delayTimer = undefined;
    for (const { subject, data } of this.#delayed.values()) this.send(subject, data);
    this.#delayed.clear();
  }

  /** Empty if the client is closed, which would otherwise throw. */
  subscribe(subject: string, onMessage: (message: Msg) => void, queue?: string): Subscribed {
    if (this.isClosed) return { drop: () => {}, drain: async () => {} };
    const subscription = this.client.subscribe(subject, {
      queue,
      callback: (error, message) => (error ? this.report(error) : onMessage(message)),
    });
    return {
      drop: () => subscription.unsubscribe(),
      drain: async () => {
        await this.#withFlushTimeout(() => subscription.drain());
        subscription.unsubscribe();
      },
    };
  }

  /** Resolves when the server has seen all that was sent, or is found to be away. */
  async flush(): Promise<void> {
    await this.#withFlushTimeout(() => this.client.flush());
  }

  /**
   * Tries until it is answered or `retryForMs` is up, so the request must be safe to repeat. `onUnanswered` is told of
   * each try that the server may have carried out without saying so.
   */
  async api<Reply>(
    ask: (manager: JetStreamManager) => Promise<Reply>,
    onUnanswered?: () => void,
  ): Promise<Reply> {
    const deadline = performance.now() + this.#retryForMs;
    for (let tries = 0; ;) {
      if (this.isClosed) throw new RefusedError("unavailable", "The event log is closed.");
      try {
        if (this.#isConnected) return await ask(this.#manager);
      } catch (thrown) {
        // The client gives some of JetStream's refusals the same code as "no responders".
        const error =
          thrown instanceof NatsError && thrown.api_error ? new ApiError(thrown.api_error) : thrown;
        if (!isTransient(error) && !this.isClosed) throw error;
        onUnanswered?.();
      }
      // A process that was itself frozen past the deadline still gets a second try.
      if (++tries > 1 && performance.now() > deadline) {
        throw new RefusedError("unavailable", `NATS JetStream did not answer within ${this.#retryForMs} ms.`);
      }
      await sleep(RETRY_PAUSE_MS);
    }
  }

  /** One try at a request that the client's JetStream API is not used for. Call it inside `api`. */
  async request<Reply>(subject: string, data: Uint8Array | string, fields: Headers = {}): Promise<Reply> {
    if (!this.#isConnected) throw NatsError.errorForCode(ErrorCode.Disconnect);
    const options = { timeout: REPLY_TIMEOUT_MS, headers: toMsgHeaders(fields) };
    this.#sendDelayed();
    const message = await this.client.request(subject, data, options);
    const reply = JSON.parse(message.string() || "{}") as Reply & { error?: NatsError["api_error"] };
    if (reply.error) throw new ApiError(reply.error);
    return reply;
  }

  async close(): Promise<void> {
    this.#sendDelayed();
    await this.flush();
    this.#closing.abort();
    await this.client.close();
  }

  /** The client's own waits never end if the server goes away meanwhile. */
  async #withFlushTimeout(wait: () => Promise<void>): Promise<void> {
    if (!this.isConnected) return;
    await Promise.race([wait().catch(() => {}), sleep(FLUSH_TIMEOUT_MS, undefined, { ref: false })]);
  }

  async #watch(): Promise<void> {
    for await (const { type, data, permissionContext } of this.client.status()) {
      if (type === Events.Disconnect) {
        this.#isConnected = false;
        this.log.warn({ server: data }, "Lost the connection to NATS; reconnecting.");
      } else if (type === Events.Reconnect) {
        this.#isConnected = true;
        for (const listener of this.#reconnectListeners) listener();
      } else if (type === Events.Error) {
        this.log.warn({ code: data, ...permissionContext }, "NATS reported an error.");
      }
    }
  }
}
