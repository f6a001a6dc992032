// The event-log port. Both adapters are held to one contract suite. Payloads are text of any size up to the
// adapter's stated limit: how a large one is stored is unseen by the caller.
import type { Durability, RunRef } from "@reprise/contracts";
import type { Space } from "./space.ts";

/** Ends a subscription. A consumer first lets its running handlers finish. */
export type Stop = () => Promise<void>;

/** `<topic>.<tenant>` or `<topic>.<tenant>.<key>`. A topic has two tokens and starts with a known family. */
export interface Subject {
  readonly topic: "run.journal" | "run.index" | `control.${string}` | `history.${string}`;
  readonly tenant: string;
  readonly key?: string;
}

export interface Stored {
  /** Grows within a subject, with gaps. */
  readonly sequence: number;
  readonly payload: string;
}

export interface AppendOptions {
  /** Compare-and-set: the sequence of the subject's latest message, or 0 for none. */
  readonly after?: number;
  /** A second append with this id to the same subject, within the duplicate window, is dropped. */
  readonly dedupeId?: string;
  /** Nobody is waiting for it, so it may wait a moment to share another write's sync. */
  readonly mayDelayCommit?: boolean;
}

export interface FollowOptions {
  /** The next message is likely still to come, so looking for stored ones may wait a moment. */
  readonly expectsNew?: boolean;
}

export type Appended =
  { readonly kind: "appended" | "duplicate"; readonly sequence: number } | { readonly kind: "conflict" };

/** The messages between two sequences. Equal large payloads in one subject are stored once, so choose all or none. */
export interface Selection {
  readonly after?: number;
  readonly before?: number;
  readonly where?: (payload: string) => boolean;
  /** Only the last message is left, and none will follow. So what refused or unfinished appends stored goes too. */
  readonly isFinal?: boolean;
}

/** Ordered subjects that are kept until they are purged. An append resolves once it is durable. */
export interface Streams {
  append(subject: Subject, payload: string, options?: AppendOptions): Promise<Appended>;
  /** Oldest first. */
  read(subject: Subject, range?: { after?: number; limit?: number }): Promise<Stored[]>;
  /** Newest first. */
  readBackwards(subject: Subject, range: { before?: number; limit: number }): Promise<Stored[]>;
  /** Never stale. */
  last(subject: Subject): Promise<Stored | undefined>;
  /** Gives every message after `after`, stored or still to come, once and in order. Cheap enough for each run. */
  follow(
    subject: Subject,
    after: number,
    onMessage: (message: Stored) => void,
    options?: FollowOptions,
  ): Stop;
  tenants(topic: Subject["topic"]): Promise<string[]>;
  /** `read` gives no part of a subject that was appended by compare-and-set, even if this is cut short. */
  purge(subject: Subject): Promise<void>;
  /** Removes some of a subject's messages. If it is cut short, call it again before reading. */
  remove(subject: Subject, selection: Selection): Promise<void>;
}

export interface Delivery {
  /** The same on every delivery of one message, and different for every other message. */
  readonly id: string;
  readonly tenant: string;
  readonly payload: string;
  /** Counts from 1. A delivery that a stopping or full replica gave back counts too. */
  readonly attempt: number;
}

export interface PublishOptions {
  /** A second message with this id, within the duplicate window, is dropped. */
  readonly dedupeId?: string;
  /**
   * Nobody relies on this message until a later write is durable. So it may be delivered before it is stored, as
   * long as it is stored before anything that follows it, and may not be deduplicated.
   */
  readonly isRelay?: boolean;
  /** Of a relay whose handler takes only a moment. If this process handles it meanwhile, it need never be stored. */
  readonly isBrief?: boolean;
}

export interface ConsumeOptions {
  /** How many handlers run at once. */
  readonly concurrency: number;
  /** How many more may run, for tenants that find the others' handlers in all those slots. */
  readonly reserve?: number;
}

/**
 * Work for durable competing consumers, on `<topic>.<tenant>`. Tenants take turns, so none waits behind another's
 * backlog. While a handler runs the adapter renews its lease. When it resolves the message is acknowledged; when it
 * rejects, or its process dies, the message comes again.
 */
export interface Queues {
  publish(
    topic: string,
    tenant: string,
    payload: string,
    options?: PublishOptions,
  ): Promise<{ duplicate: boolean }>;
  consume(
    topic: string,
    options: ConsumeOptions,
    handle: (delivery: Delivery) => Promise<void>,
  ): Promise<Stop>;
  /**
   * Gives a message to this process's consumer without storing it, if that has a free slot for which nothing waits.
   * It settles as the handler does. The message never comes again, so the caller must hold one that will.
   */
  handleHere(topic: string, message: Omit<Delivery, "attempt">): Promise<void> | undefined;
  /** How many messages are not yet acknowledged, over all tenants. */
  backlog(topic: string): Promise<number>;
}

/** Nobody serves this name, or the answer did not come in time. */
export class NoReplyError extends Error {
  override readonly name = "NoReplyError";
  readonly reason: "no_responder" | "timeout";

  constructor(query: string, reason: "no_responder" | "timeout") {
    super(reason === "timeout" ? `${query} did not answer in time.` : `Nothing serves ${query}.`);
    this.reason = reason;
  }
}

export interface BroadcastOptions {
  /** For a short signal: it may wait a moment to leave just ahead of the next write, and equal ones may be merged. */
  readonly mayDelay?: boolean;
}

/** Request and reply, and broadcast. Nothing is stored. One of a name's responders gets each request. */
export interface Signals {
  request(name: string, tenant: string, payload: string, options: { timeoutMs: number }): Promise<string>;
  respond(name: string, handle: (payload: string) => Promise<string>): Promise<Stop>;
  broadcast(name: string, tenant: string, payload: string, options?: BroadcastOptions): void;
  listen(name: string, onSignal: (tenant: string, payload: string) => void): Promise<Stop>;
}

/** Each claim on a run has an entry of its own, so an executor that has lost the run cannot spoil its successor's. */
export interface DueKey extends RunRef {
  readonly epoch: number;
}

export interface DueRun extends DueKey {
  readonly dueAt: number;
}

/** When each run that no executor holds must next be woken. Sweeping costs nothing for runs that are not due. */
export interface DueTimes {
  set(entry: DueRun): Promise<void>;
  /** With `dueAt`, only if the entry still has that time. */
  clear(key: DueKey, dueAt?: number): Promise<void>;
  /** Entries whose time has come, until they are cleared: the earliest of every tenant, in order. */
  due(now: number, limitPerTenant: number): Promise<DueRun[]>;
}

export interface Versioned {
  readonly value: string;
  readonly revision: number;
}

/** Small values that replicas share and overwrite, such as tokens and locks. A key is any text. */
export interface Records {
  get(tenant: string, key: string): Promise<Versioned | undefined>;
  /** With `revision` (0 for none), only if that is still the latest. Gives the new revision, or nothing on a conflict. */
  put(tenant: string, key: string, value: string, revision?: number): Promise<number | undefined>;
  delete(tenant: string, key: string): Promise<void>;
}

/** Of payloads, without the log's own overhead. */
export interface StoredBytes {
  readonly journals: number;
  readonly history: number;
}

/** What the log holds as a whole, whatever the topic. */
export interface Storage {
  /** It may take long for a large tenant. */
  bytes(tenant: string): Promise<StoredBytes>;
  /** Its messages, hand-offs, consumers, due times and records. It can be repeated, and stops no later write. */
  removeTenant(tenant: string): Promise<void>;
  /** Takes what has been removed out of the files too, as far as the adapter can. */
  scrub(): Promise<void>;
  /** Removes the large payloads that a crash left without their hand-off, and the rest of a purge that it cut short. */
  removeOrphans(storedBefore: number): Promise<void>;
}

export interface Bus {
  readonly kind: "embedded" | "jetstream";
  readonly streams: Streams;
  readonly queues: Queues;
  readonly signals: Signals;
  readonly dueTimes: DueTimes;
  readonly records: Records;
  readonly storage: Storage;
  readonly space: Space;
  durability(): Promise<Durability>;
  isHealthy(): boolean;
  close(): Promise<void>;
}
